"""Write a simulated cohort with cells, slides, scans and expression, each of which some patients lack."""

from pathlib import Path

import numpy as np
import pandas as pd

from cli.demo.immune import EXPRESSION, SIGNATURE, write_expression
from cli.demo.slides import write_slides
from cli.demo.study import CLINICAL, clinical_entry, is_written, simulate_patients, write_cells
from cli.demo.tissue import MICRONS_PER_PIXEL
from warehouse.extras import require_extra

_KINDS = ["cells", "slides", "scans", "expression"]
_MARK = "# A simulated cohort, written by `oncomart demo --kind all`. No real patients."
_STUDY = f"""{_MARK}
# Risk depends on stage and on four separate traits: where the CD8 cells sit, the size of the nuclei, how unevenly the
# lesion enhances, and the immune fractions. Each kind of data is missing for one patient in twelve.
title: Simulated cohort with every kind of data
simulated: true
{clinical_entry()}
cells:
  - {{path: cells/*.csv, microns_per_pixel: {MICRONS_PER_PIXEL}}}
slides:
  - {{path: slides, regions: regions}}
scans:
  - {{path: scans, masks: masks}}
expression: {{path: {EXPRESSION}, signature: {SIGNATURE}}}
models:
  - stage
  - signature
  - {{name: lasso-cox, as: morphology, features: morphology}}
  - {{name: lasso-cox, as: radiomics, features: radiomics, screen_p: 0.01}}
  - immunoscore
  - {{name: nomogram, scores: [signature, morphology, radiomics, immunoscore], inner_folds: 3}}
"""


def write_everything_demo(folder: Path, patients: int = 300, cells: int = 1000, seed: int = 0) -> None:
    """A folder that already holds this demo is left as it is."""
    require_extra("ct", "Reading scans")
    require_extra("slides", "Reading slides")
    from cli.demo.lesion import write_lesions

    if is_written(folder, _MARK, {CLINICAL, EXPRESSION, SIGNATURE, "cells", "slides", "regions", "scans", "masks"}):
        return
    rng = np.random.default_rng(seed)
    hidden = rng.beta(0.8, 0.8, (patients, len(_KINDS)))
    clinical = simulate_patients(rng, patients, lambda _: -2.6 * (hidden - 0.5).sum(axis=1))
    traits = pd.DataFrame(hidden, clinical.index, _KINDS)
    protection = {kind: traits[kind].drop(traits.index[place::12]) for place, kind in enumerate(_KINDS)}
    write_cells(rng, folder, protection["cells"], cells)
    write_slides(rng, folder, 1.35 - 0.45 * protection["slides"], pd.Series(0.15, protection["slides"].index))
    write_lesions(rng, folder, protection["scans"])
    write_expression(rng, folder, protection["expression"])
    clinical.drop(columns="infiltration").to_csv(folder / CLINICAL)
    (folder / "study.yml").write_text(_STUDY, encoding="utf-8")
