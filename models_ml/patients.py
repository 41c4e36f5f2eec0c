"""What a plugin is given: some patients' measurements, and apart from them, outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from models_ml.cell_graphs import CellGraphs
from models_ml.lung_scans import LungGraphs


@dataclass(frozen=True)
class Patients:
    """Measurements, never outcomes. `tables` are by input name, and indexed by patient ID."""

    ids: pd.Index
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    graphs: CellGraphs | None = None
    lungs: LungGraphs | None = None
    crops: Mapping[str, np.ndarray] = field(default_factory=dict)
    """By patient ID: a cube of Hounsfield units around the tumour."""

    def only(self, ids: pd.Index) -> Self:
        tables = {name: table.reindex(ids) for name, table in self.tables.items()}
        has_cells = self.graphs and self.graphs.owners["patient_id"].isin(ids).any()
        graphs = self.graphs.only(ids) if self.graphs and has_cells else None
        crops = {patient: self.crops[patient] for patient in ids if patient in self.crops} if self.crops else {}
        return type(self)(ids, tables, graphs, self.lungs.only(ids) if self.lungs else None, crops)


@dataclass(frozen=True)
class Sample:
    """Patients to learn from. `outcomes` has `time_months`, `event`, and each scheme's label under its name."""

    patients: Patients
    outcomes: pd.DataFrame

    @property
    def survival(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and events."""
        return self.outcomes["time_months"].to_numpy(float), self.outcomes["event"].to_numpy(bool)

    def only(self, ids: pd.Index) -> Self:
        return type(self)(self.patients.only(ids), self.outcomes.loc[ids])
