"""Write a simulated cohort with slides, mutations and expression, and let `init` describe it."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from cli.demo.study import CLINICAL, is_written, simulate_patients
from cli.starter import draft_study
from cli.starter_files import MoreFiles
from warehouse.extras import require_extra
from warehouse.progress import progress
from warehouse.storage import replacing, write_json

_HEAD = """\
# A simulated cohort with H&E slides, written by `oncomart demo --kind slides`. No real patients, and no real genes.
# Risk depends on stage and on the size of the tumour's nuclei. A mutation of SIMSHAPE makes more nuclei long and
# thin, and the genes of the set SIM_GROWTH follow the nuclei's size. Nothing else has any effect.
title: Simulated H&E cohort
simulated: true
"""
_FILES = {
    "slides": "slides",
    "regions": "regions",
    "mutations": "simulated_mutations.maf",
    "expression": "simulated_expression.tsv",
    "gene_sets": "simulated_sets.gmt",
}
_GENES, _SET_GENES = 600, 30


def write_slides_demo(folder: Path, patients: int = 120, seed: int = 0) -> None:
    """A folder that already holds this demo is left as it is."""
    require_extra("slides", "Reading slides")
    if is_written(folder, _HEAD, {CLINICAL, *_FILES.values()}):
        return
    rng = np.random.default_rng(seed)
    clinical = simulate_patients(rng, patients)
    growth = 1 - clinical.pop("infiltration")
    clinical["Grade"] = rng.choice(["G1", "G2", "G3"], patients, p=[0.15, 0.35, 0.5])
    clinical["MSI"] = rng.choice(["MSS", "MSI"], patients, p=[0.7, 0.3])
    mutated = pd.DataFrame(
        rng.random((patients, 4)) < [0.35, 0.4, 0.25, 0.05], clinical.index, ["SIMSHAPE", "SIMM1", "SIMM2", "SIMM3"]
    )
    spindles = rng.uniform(0.05, 0.3, patients) + 0.2 * mutated["SIMSHAPE"]
    write_slides(rng, folder, 0.9 + 0.45 * growth, spindles)
    _write_mutations(mutated.iloc[patients // 10 :], folder / _FILES["mutations"])
    _write_expression(rng, growth, folder)
    clinical.to_csv(folder / CLINICAL)
    files = MoreFiles(**{kind: str(folder / name) for kind, name in _FILES.items()}, lung=False)
    with replacing(folder / "study.yml") as partial:
        partial.write_text(_HEAD + draft_study(folder, folder / CLINICAL, None, files).text, encoding="utf-8")


def write_slides(rng: np.random.Generator, folder: Path, sizes: pd.Series, spindles: pd.Series) -> None:
    from cli.demo.slides_tissue import draw_slide, tumour_outline

    (folder / "slides").mkdir(parents=True, exist_ok=True)
    for number, patient in enumerate(progress(sizes.index, "Simulating slides")):
        microns = 0.5 if number % 4 else 0.25
        picture = Image.fromarray(draw_slide(rng, microns, sizes[patient], spindles[patient]))
        picture.save(folder / "slides" / f"{patient}.tif", dpi=(25_400 / microns,) * 2)
        write_json(folder / "regions" / f"{patient}.geojson", tumour_outline(microns))


def _write_mutations(mutated: pd.DataFrame, path: Path) -> None:
    """Everyone who was sequenced has a silent mutation too."""
    calls = mutated.assign(SIMM4=True).rename_axis(index="Tumor_Sample_Barcode", columns="Hugo_Symbol").stack()
    rows = calls[calls].index.to_frame(index=False)
    rows["Variant_Classification"] = np.where(rows["Hugo_Symbol"] == "SIMM4", "Silent", "Missense_Mutation")
    rows.to_csv(path, sep="\t", index=False)


def _write_expression(rng: np.random.Generator, growth: pd.Series, folder: Path) -> None:
    genes = pd.Index([f"SIMG{number:03}" for number in range(1, _GENES + 1)], name="gene")
    levels = rng.normal(8, 1, (_GENES, len(growth)))
    levels[:_SET_GENES] += 2 * growth.to_numpy()
    pd.DataFrame(levels.round(3), genes, growth.index).to_csv(folder / _FILES["expression"], sep="\t")
    sets = {"SIM_GROWTH": genes[:_SET_GENES]}
    sets |= {f"SIM_RANDOM_{number}": rng.choice(genes, _SET_GENES, replace=False) for number in range(1, 41)}
    lines = ["\t".join([name, "simulated", *members]) + "\n" for name, members in sets.items()]
    (folder / _FILES["gene_sets"]).write_text("".join(lines), encoding="utf-8")
