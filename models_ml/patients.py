"""What a plugin is given: some patients' measurements, and apart from them, outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from models_ml.networks.tiles import Tiles


@dataclass(frozen=True)
class CellGraphs:
    tiles: "Tiles"
    owners: pd.DataFrame
    """`patient_id` and `tile_id` of each tile."""
    features: list[str]
    radius_um: float

    def only(self, ids: pd.Index) -> Self:
        import torch

        chosen = np.flatnonzero(self.owners["patient_id"].isin(ids))
        owners = self.owners.iloc[chosen].reset_index(drop=True)
        return replace(self, tiles=self.tiles.select(torch.from_numpy(chosen)), owners=owners)


@dataclass(frozen=True)
class Patients:
    """Measurements, never outcomes. `tables` are by input name, and indexed by patient ID."""

    ids: pd.Index
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    graphs: CellGraphs | None = None

    def only(self, ids: pd.Index) -> Self:
        tables = {name: table.reindex(ids) for name, table in self.tables.items()}
        has_cells = self.graphs and self.graphs.owners["patient_id"].isin(ids).any()
        return type(self)(ids, tables, self.graphs.only(ids) if self.graphs and has_cells else None)


@dataclass(frozen=True)
class Sample:
    """Patients to learn from. `outcomes` has `time_months`, `event`, and labels in `binary` and `ternary`."""

    patients: Patients
    outcomes: pd.DataFrame

    @property
    def survival(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and events."""
        return self.outcomes["time_months"].to_numpy(float), self.outcomes["event"].to_numpy(bool)

    def only(self, ids: pd.Index) -> Self:
        return type(self)(self.patients.only(ids), self.outcomes.loc[ids])
