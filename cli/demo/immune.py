"""Write a simulated gastric cohort with expression, scans and chemotherapy."""

from pathlib import Path

import numpy as np
import pandas as pd

from cli.demo.expression import simulated_expression
from cli.demo.study import CLINICAL, clinical_entry, is_written, simulate_patients
from warehouse.extras import require_extra

EXPRESSION, SIGNATURE = "simulated_expression.tsv", "simulated_signature.tsv"
_CELL_TYPES = ["CD8 T cells", "M2 macrophages", "B cells", "NK cells", "Neutrophils", "Mast cells", "Monocytes"]
_MARK = "# A simulated gastric cohort, written by `oncomart demo --kind immune`. No real patients."
_STUDY = f"""{_MARK}
# Risk depends on stage, and on CD8 T cells against M2 macrophages. Lesions with more T cells enhance less evenly.
# Chemotherapy helps only those with few T cells. No score finds them all, so low-risk groups gain a little too.
# A quarter of the patients have no expression.
title: Simulated immune cohort
simulated: true
{clinical_entry()}
    treatment: {{column: Chemotherapy, treated_values: [yes], untreated_values: [no]}}
expression: {{path: {EXPRESSION}, signature: {SIGNATURE}}}
scans:
  - {{path: scans, masks: masks}}
models:
  - stage
  - immunoscore
  - radiomic-immunoscore
  - {{name: nomogram, scores: [radiomic-immunoscore], inner_folds: 3}}
"""


def write_immune_demo(folder: Path, patients: int = 480, seed: int = 0) -> None:
    """A folder that already holds this demo is left as it is."""
    require_extra("ct", "Reading scans")
    from cli.demo.lesion import write_lesions

    if is_written(folder, _MARK, {CLINICAL, EXPRESSION, SIGNATURE, "scans", "masks"}):
        return
    rng = np.random.default_rng(seed)
    is_treated = rng.random(patients) < 0.5
    clinical = simulate_patients(rng, patients, lambda share: -4.0 * (share - 0.6) - 2.0 * is_treated * (share < 0.5))
    infiltration = clinical.pop("infiltration")
    write_lesions(rng, folder, (infiltration + rng.normal(0, 0.12, patients)).clip(0, 1))
    write_expression(rng, folder, infiltration.iloc[patients // 4 :])
    clinical.assign(Chemotherapy=np.where(is_treated, "yes", "no")).to_csv(folder / CLINICAL)
    (folder / "study.yml").write_text(_STUDY, encoding="utf-8")


def write_expression(rng: np.random.Generator, folder: Path, infiltration: pd.Series) -> None:
    weights = np.full((len(infiltration), len(_CELL_TYPES)), 8.0)
    weights[:, 0], weights[:, 1] = 3 + 24 * infiltration, 3 + 24 * (1 - infiltration)
    fractions = pd.DataFrame([rng.dirichlet(row) for row in weights], infiltration.index, _CELL_TYPES)
    for table, name in zip(simulated_expression(fractions, rng), (EXPRESSION, SIGNATURE), strict=True):
        table.to_csv(folder / name, sep="\t")
