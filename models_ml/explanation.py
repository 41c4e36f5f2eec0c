"""Where in a patient's tissue their risk comes from, by a model that never saw them."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csr_array

from models_ml.patients import Patients
from models_ml.predictors.linear import LinearModel
from models_ml.predictors.signature import MEAN_PREFIX
from models_ml.predictors.tuned import TunedModel
from models_ml.stored import StoredRun
from warehouse.errors import StudyError

_CELLS = """
    select cells.*, profiles.* exclude (source_row)
    from cells join images using (image_id)
    join intermediate.int_cell_profiles as profiles
        on images.edges_key = profiles.edges_key and cells.source_row = profiles.source_row
    where cells.patient_id = $patient order by cell_key
"""
_OWN = "in (select cell_key from cells where patient_id = $patient)"


@dataclass(frozen=True)
class RiskMap:
    risk: float
    cells: pd.DataFrame
    """`cell_key`, `image_id`, `x_um`, `y_um` and `risk`, on the scale of patient_predictions."""
    contributions: pd.Series | None
    """For a linear model, each feature's part of the risk. The cells' risks then average to the patient's."""


def risk_map(connection: duckdb.DuckDBPyConnection, run: StoredRun, everyone: Patients, patient_id: str) -> RiskMap:
    own = {"patient": patient_id}
    cells = connection.execute(_CELLS, own).df()
    patient = everyone.only(pd.Index([patient_id]))
    if cells.empty or run.choice.predictor.eligible(patient).empty:
        raise StudyError(f"The study has no cells of a patient {patient_id!r}.")
    model, scale = run.unaware_of(patient_id)
    model = model.inner if isinstance(model, TunedModel) else model
    risk = float(scale.risk(model.predict(patient).scores).iloc[0])
    places = cells[["cell_key", "image_id", "x_um", "y_um"]]
    if (tiles := model.tile_risks(patient)) is not None:
        return RiskMap(risk, places.assign(risk=scale.risk(cells["tile_id"].map(tiles))), None)
    if type(model) is not LinearModel or not set(patient.tables) <= {"features/spatial", "features/composition"}:
        raise StudyError(f"{run.choice.name} is not a model of the cells alone, so it has no map. Try signature.")

    edges = connection.execute(f"select src, dst from cell_edges where src {_OWN}", own).df()
    ends = cells["cell_key"].searchsorted(edges.to_numpy())
    adjacency = coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(len(cells), len(cells))).tocsr()
    tissue = Tissue(
        cells,
        connection.execute(f"from cell_features where cell_key {_OWN} order by cell_key", own).df(),
        adjacency + adjacency.T,
        dict(
            connection.sql("select channel, channel_number from spatial_channels where channel_number > 0").fetchall()
        ),
        connection.execute("from spatial_features where patient_id = $patient", own).df().set_index("feature"),
    )
    design = model.design
    contributions = pd.Series(design.matrix(model.table(patient))[0] * model.coefficients, design.variables)
    scores = np.zeros(len(cells))
    for (name, contribution), slope in zip(contributions.items(), model.coefficients / design.deviation, strict=True):
        carriers, deviations = tissue.local(name)
        scores += carriers * (contribution + slope * deviations)
    return RiskMap(risk, places.assign(risk=scale.risk(pd.Series(scores))), contributions / scale.spread)


@dataclass(frozen=True)
class Tissue:
    profiles: pd.DataFrame
    features: pd.DataFrame
    adjacency: csr_array
    channels: dict[str, int]
    spatial: pd.DataFrame

    def local(self, feature: str) -> tuple[np.ndarray, np.ndarray]:
        """The cells that carry a feature, as weights with a mean of 1; and to first order, how the feature would
        differ if all were like that cell, which has a weighted mean of 0."""
        carriers, quantity, slope = self._parts(feature)
        carriers = np.nan_to_num(carriers) * np.isfinite(quantity)
        if not carriers.any():
            return np.ones(len(carriers)), np.zeros(len(carriers))
        quantity = np.nan_to_num(quantity)
        mean = np.average(quantity, weights=carriers)
        return carriers / carriers.mean(), (quantity - mean) * (
            1 / (mean + 1 / carriers.sum()) if slope is None else slope
        )

    def _parts(self, feature: str) -> tuple[np.ndarray, np.ndarray, float | None]:
        """Carriers, the quantity whose mean among them the feature rises with, and how fast. None: as its logarithm."""
        everyone = np.ones(len(self.profiles))
        # A model of several sets puts the set's name in front.
        name = feature.removeprefix("spatial: ")
        if name not in self.spatial.index:
            column = feature.removeprefix(MEAN_PREFIX).removeprefix("composition: ")
            return everyone, self.features[column].to_numpy(float) if column in self.features else everyone, 1
        kind, first, second, value = self.spatial.loc[name, ["kind", "first_channel", "second_channel", "value"]]
        if kind in ("mean", "variation"):
            carriers, sizes = self._is_type(second), self.profiles[f"shape_{self.channels[first]}"].to_numpy(float)
            if kind == "mean":
                return carriers, sizes, 1
            mean, variance = np.nanmean(sizes[carriers > 0]), np.nanvar(sizes[carriers > 0])
            return carriers, (sizes - mean) ** 2, value / (2 * variance) if variance else 0
        measure = self._excess if kind in ("high contact", "high share", "excess") else self._is_type
        a, b = measure(first), measure(second)
        if kind.endswith("contact"):
            rarer, other = sorted((a, b), key=np.nansum)
            slope = (0.5 if first == second else 1) if kind == "surplus contact" else None
            return rarer, self.adjacency @ np.nan_to_num(other), slope
        if kind in ("density", "crowding"):
            return a, self.adjacency @ everyone, None
        if kind == "aggregates":
            return a, (self.adjacency @ a >= 4).astype(float), 1
        if kind == "share":
            return everyone, a, 1 / (2 * value) if value else 0
        return everyone, np.sign(a) if kind == "high share" else a, 1

    def _is_type(self, channel: str | None) -> np.ndarray:
        """No channel stands for any cell."""
        return (self.profiles["types"].to_numpy() >> np.uint64(self.channels.get(channel or "", 0)) & 1).astype(float)

    def _excess(self, channel: str | None) -> np.ndarray:
        return (
            self.profiles[f"excess_{self.channels[channel]}"].to_numpy(float) / 64 if channel else self._is_type(None)
        )
