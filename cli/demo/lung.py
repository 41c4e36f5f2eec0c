"""Write a simulated lung cohort with chest scans."""

from pathlib import Path

import numpy as np
import pandas as pd

from cli.demo.study import CLINICAL, clinical_entry, is_written, simulate_patients
from warehouse.extras import require_extra
from warehouse.progress import progress

_MARK = "# A simulated lung cohort, written by `oncomart demo --kind lung`. No real patients."
_STUDY = f"""{_MARK}
# Risk depends on stage, and on how large and dense the tumour is. It does not depend on the lobe.
title: Simulated lung cohort
simulated: true
{clinical_entry()}
scans:
  - {{path: scans, masks: masks}}
# Approximate lobes need no weights. The encoder's (45 MB) are downloaded from Hugging Face once.
lung: {{lobes: approximate, encoder: resnet18}}
radiomics: {{resample_mm: 2, filters: none}}
models:
  - stage
  - clinical
  - {{name: classical, features: radiomics}}
  # Far smaller than the paper's ResNet-50, which calls for a GPU.
  - {{name: tumor-cnn, depth: 10, width: 8, shrink: 4, epochs: 15}}
  - lung-sage
"""


def write_lung_demo(folder: Path, patients: int = 160, seed: int = 0) -> None:
    """A folder that already holds this demo is left as it is."""
    require_extra("ct", "Reading scans")
    if is_written(folder, _MARK, {CLINICAL, "scans", "masks"}):
        return
    rng = np.random.default_rng(seed)
    clinical = simulate_patients(rng, patients)
    write_chests(rng, folder, 1 - clinical.pop("infiltration"))
    clinical.to_csv(folder / CLINICAL)
    (folder / "study.yml").write_text(_STUDY, encoding="utf-8")


def write_chests(rng: np.random.Generator, folder: Path, growths: pd.Series) -> None:
    """A patient's growth, between 0 and 1, is how large and dense their tumour is."""
    from cli.demo.chest import simulated_chest
    from cli.demo.lesion import write_image
    from models_ml.extractors.lung.anatomy import LOBES

    for patient, growth in progress(list(growths.items()), "Simulating scans"):
        radius_mm, density_hu = 8 + 9 * growth + rng.uniform(0, 2), -250 + 280 * growth + rng.normal(0, 25)
        scan, tumour, _ = simulated_chest(rng, rng.choice(LOBES), radius_mm, tumour_hu=density_hu)
        write_image(scan, folder / "scans", patient)
        write_image(tumour, folder / "masks", patient)
