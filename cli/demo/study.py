"""Write the simulated study: HALO exports, a clinical workbook and study.yml."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv

from cli.demo.tissue import MICRONS_PER_PIXEL, arrange, halo_export
from warehouse.errors import StudyError
from warehouse.progress import progress

_STAGES = {"IA": 4, "IB": 6, "IIA": 14, "IIB": 16, "IIIA": 22, "IIIB": 20, "IIIC": 13, "IV": 5}
_MARK = "# A simulated gastric cohort, written by `oncomart demo`. No real patients."
CLINICAL = "simulated_clinical.csv"


def clinical_entry(path: str = CLINICAL) -> str:
    """How study.yml reads what `simulate_patients` gives."""
    return f"""clinical:
  - path: {path}
    cohort: simulated
    patient: Patient ID
    endpoints:
      os: {{time: OS (months), unit: months, event: Status, event_values: [deceased], censored_values: [alive]}}
    stage: {{group: Stage}}
    covariates: [Age, Sex]"""


_STUDY = f"""{_MARK}
# Risk depends on stage, and on whether CD8 cells sit inside the tumour nests. It does not depend on their number.
title: Simulated gastric cohort
simulated: true
{clinical_entry("simulated_clinical.xlsx")}
cells:
  - path: cells/*.csv
    microns_per_pixel: {MICRONS_PER_PIXEL}
models:
  - stage
  - clinical
  - composition
  - signature
  # Narrower and quicker to learn than the paper's, so that the demo takes minutes on a laptop.
  - {{name: gin-topk, width: 64, batch_size: 64, learning_rate: 0.001, epochs: 60}}
"""


def write_demo(folder: Path, patients: int = 172, cells: int = 2000, seed: int = 0) -> None:
    """`cells` is the mean for a patient. A folder that already holds the demo is left as it is."""
    if is_written(folder, _MARK, {"cells", "simulated_clinical.xlsx"}):
        return
    rng = np.random.default_rng(seed)
    clinical = simulate_patients(rng, patients)
    write_cells(rng, folder, clinical.pop("infiltration"), cells)
    clinical.to_excel(folder / "simulated_clinical.xlsx", sheet_name="Simulated patients", engine="xlsxwriter")
    (folder / "study.yml").write_text(_STUDY, encoding="utf-8")


def write_cells(rng: np.random.Generator, folder: Path, infiltrations: pd.Series, cells: int) -> None:
    (folder / "cells").mkdir(parents=True, exist_ok=True)
    for patient, infiltration in progress(list(infiltrations.items()), "Simulating tissue"):
        positions, types = arrange(rng, int(cells * rng.uniform(0.7, 1.3)), infiltration)
        csv.write_csv(halo_export(rng, patient, positions, types), folder / "cells" / f"{patient}.csv")


def is_written(folder: Path, mark: str, ours: set[str]) -> bool:
    """Whether its study.yml starts with `mark`. Refuses a folder with more than an interrupted demo's files."""
    config = folder / "study.yml"
    if config.exists() and config.read_text(encoding="utf-8", errors="replace").startswith(mark):
        return True
    if folder.exists() and (
        {path.name for path in folder.iterdir()} - ours
        or any(not path.name.lstrip(".").startswith("SIM-") for path in folder.glob("*/*"))
    ):
        raise StudyError(f"{folder} holds other files. Name a new or empty folder for the demo.")
    return False


def simulate_patients(
    rng: np.random.Generator,
    patients: int,
    effect: Callable[[np.ndarray], np.ndarray] = lambda infiltration: -4.0 * (infiltration - 0.5),
) -> pd.DataFrame:
    """`infiltration` is a hidden trait between 0 and 1, and `effect` gives what it adds to the log hazard."""
    stage = rng.choice(len(_STAGES), patients, p=np.array(list(_STAGES.values())) / 100)
    infiltration = rng.beta(0.8, 0.8, patients)
    log_hazard = 0.25 * (stage - 4) + effect(infiltration)
    death = 50 * (rng.exponential(size=patients) / np.exp(log_hazard)) ** (1 / 1.1)
    follow_up = np.minimum(rng.uniform(55, 88, patients), rng.exponential(350, patients))
    return pd.DataFrame(
        {
            "Age": rng.normal(63, 10, patients).round().astype(int),
            "Sex": rng.choice(["Male", "Female"], patients, p=[0.7, 0.3]),
            "Stage": np.array(list(_STAGES))[stage],
            "OS (months)": np.minimum(death, follow_up).round(1),
            "Status": np.where(death <= follow_up, "deceased", "alive"),
            "infiltration": infiltration,
        },
        pd.Index([f"SIM-{number:03}" for number in range(1, patients + 1)], name="Patient ID"),
    )
