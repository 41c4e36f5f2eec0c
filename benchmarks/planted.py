"""Simulated cohorts in which one known property of the tissue sets the risk. No real patients.

Every property varies between patients in every cohort, as do cell counts, composition and staining. Only the
planted one bears on survival.
"""

from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.special import ndtr

from cli.demo.tissue import arrange
from models_ml.patients import Patients
from models_ml.study_data import StudyData
from tests.sql import run_models
from warehouse.spatial import spatial_table

SIGNALS = ("infiltration", "rare contact", "aggregates", "nuclear variation", "composition")
FORMS = ("halo", "types", "intensities")
"""Calls and intensities; a cell-type column and nuclear area; intensities and nuclear area with no calls."""
TYPES = {"tumour": "PanCK", "cytotoxic": "CD8", "macrophage": "CD68", "regulatory": "FOXP3", "stromal": "", "B": "CD20"}
TUMOUR, CYTOTOXIC, MACROPHAGE, REGULATORY, STROMAL, LYMPHOID = range(6)
LOG_HAZARD_RATIO = 0.92  # For each standard deviation. It gives the true risk a C near 0.72.


@dataclass(frozen=True)
class Core:
    positions_um: np.ndarray
    types: np.ndarray
    measurements: pd.DataFrame
    is_in_contact: np.ndarray
    """The regulatory cells that were moved next to a macrophage."""


def simulate_core(rng: np.random.Generator, cells: int, levels: pd.Series) -> Core:
    """`levels` says, from 0 to 1, how strong each of the SIGNALS is."""
    positions, types = arrange(rng, cells, levels["infiltration"])
    tree = KDTree(positions)

    def move(movers: np.ndarray, places: np.ndarray) -> np.ndarray:
        places = pd.unique(places[types[places] == STROMAL])[: len(movers)]
        types[places], types[movers[: len(places)]] = types[movers[: len(places)]], STROMAL
        return places

    def some(kind: int, share: float) -> np.ndarray:
        return rng.permutation(np.flatnonzero(types == kind))[: round(share * (types == kind).sum())]

    types[some(REGULATORY, 0.55)] = STROMAL  # Leaves about 1.5% of the cells.
    types[some(MACROPHAGE, 1)] = STROMAL
    types[some(STROMAL, 1)[: int(cells * (0.02 + 0.06 * levels["composition"]))]] = MACROPHAGE
    is_lymphoid = np.zeros(cells, bool)
    gathered = int(0.03 * cells * 0.7 * levels["aggregates"])
    near = tree.query(positions[some(STROMAL, 1)[:gathered]], 12)[1].ravel()
    is_lymphoid[pd.unique(near[types[near] == STROMAL])[:gathered]] = True
    free = np.flatnonzero((types == STROMAL) & ~is_lymphoid)
    is_lymphoid[rng.permutation(free)[: int(0.03 * cells * rng.uniform(0.85, 1.15)) - gathered]] = True
    types[is_lymphoid] = LYMPHOID
    movers = some(REGULATORY, 0.8 * levels["rare contact"])
    moved = move(movers, rng.permutation(tree.query(positions[types == MACROPHAGE], 3)[1].ravel()))
    return Core(positions, types, _measure(rng, types, levels["nuclear variation"]), np.isin(np.arange(cells), moved))


def _measure(rng: np.random.Generator, types: np.ndarray, variation: float) -> pd.DataFrame:
    cells = len(types)
    columns = {"cell_type": np.array(list(TYPES), object)[types]}
    chances = {name: np.where(types == kind, 0.95, 0.003) for kind, name in enumerate(TYPES.values()) if name}
    for marker, chance in (chances | {"PD-L1": np.where(types == TUMOUR, rng.beta(2, 8), 0.03)}).items():
        is_positive = rng.random(cells) < chance
        gain, background = rng.lognormal(0, 0.4), rng.uniform(0, 1)
        columns[f"{marker}_positive"] = is_positive.astype(float)
        for part, contrast in (("nucleus", 1.5), ("cytoplasm", 6)):
            brightness = (1 + contrast * is_positive) * rng.lognormal(0, 0.35, cells)
            columns[f"{marker}_{part}_intensity"] = background + gain * brightness
    spread = np.where(types == TUMOUR, 0.15 + 0.25 * variation, 0.2)
    sizes = np.array([48, 24, 34, 25, 30, 22])[types] * rng.lognormal(0, 0.08)
    columns["nucleus_area_um2"] = sizes * rng.lognormal(-(spread**2) / 2, spread)
    columns["cell_area_um2"] = columns["nucleus_area_um2"] + sizes * rng.lognormal(0, 0.25, cells)
    columns["nucleus_roundness"] = rng.beta(14, 4, cells)
    return pd.DataFrame(columns)


def simulate_tissue(seed: int, patients: int, cells: int) -> tuple[pd.DataFrame, dict[str, Core]]:
    """Each patient's standard normal value of each signal, and their core."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"SIM-{number:03}" for number in range(1, patients + 1)], name="patient_id")
    truth = pd.DataFrame(rng.normal(size=(patients, len(SIGNALS))), ids, SIGNALS)
    return truth, {id_: simulate_core(rng, int(cells * rng.uniform(0.7, 1.3)), ndtr(truth.loc[id_])) for id_ in ids}


def in_form(measurements: pd.DataFrame, form: str) -> pd.DataFrame:
    pattern = {"halo": "^(?!cell_type)", "types": "cell_type|nucleus_area", "intensities": "cytoplasm|nucleus_area"}
    return measurements.filter(regex=pattern[form])


def load_cores(connection: duckdb.DuckDBPyConnection, cores: dict[str, Core], form: str) -> None:
    """The tables from which the warehouse makes spatial features."""
    cells, edges = [], []
    for key, core in enumerate(cores.values()):
        cells.append(in_form(core.measurements, form).assign(cells_key=key, source_row=range(len(core.types))))
        pairs = KDTree(core.positions_um).query_pairs(20, output_type="ndarray")
        edges.append(pd.DataFrame(pairs, columns=["src_row", "dst_row"]).assign(edges_key=key))
    stored = {name: f"f_{number}" for number, name in enumerate(cells[0].columns[:-2])}
    measurements = pd.DataFrame({"measurement": list(stored), "stored_as": stored.values()})
    is_category = measurements["measurement"] == "cell_type"
    features = measurements.assign(level=[list(TYPES) if each else [None] for each in is_category]).explode("level")
    features = features.astype("string").assign(feature_number=range(len(features)))
    features["feature"] = features["measurement"] + ("=" + features["level"]).fillna("")
    features["marker"] = features["measurement"].str.extract("^([A-Z][^_]*)", expand=False)
    images = pd.DataFrame({"patient_id": list(cores), "cell_count": map(len, cells)})
    images = images.assign(cells_key=images.index, edges_key=images.index)
    tables = {"int_cells": pd.concat(cells).rename(columns=stored), "int_edges": pd.concat(edges)}
    for name, frame in (tables | {"int_features": features, "int_images": images, "images": images}).items():
        connection.from_df(frame).create(name)


def feature_tables(cores: dict[str, Core], form: str) -> dict[str, pd.DataFrame]:
    with duckdb.connect() as connection:
        load_cores(connection, cores, form)
        spatial = spatial_table(connection)
    means = {
        id_: pd.get_dummies(in_form(core.measurements, form), prefix_sep="=").mean() for id_, core in cores.items()
    }
    return {"features/spatial": spatial, "features/composition": pd.DataFrame(means).T.fillna(0)}


def simulate_outcomes(risk: pd.Series, seed: int) -> pd.DataFrame:
    """`risk` is in standard deviations. About six patients in ten have an event."""
    rng = np.random.default_rng(seed)
    death = 60 * rng.exponential(size=len(risk)) / np.exp(LOG_HAZARD_RATIO * risk)
    follow_up = np.minimum(rng.uniform(55, 88, len(risk)), rng.exponential(350, len(risk)))
    return pd.DataFrame({"time_months": np.minimum(death, follow_up), "event": death <= follow_up}, risk.index)


def as_study(tables: dict[str, pd.DataFrame], outcomes: pd.DataFrame) -> StudyData:
    frame = outcomes.reset_index().assign(endpoint="os", cohort_role="development", batch="a")
    splits = run_models(["splits"], {"outcomes": frame, "patients": frame})["splits"]
    splits = splits.sort_values(["repeat", "fold", "patient_id"])
    return StudyData(Patients(outcomes.index, tables), outcomes, splits, outcomes.index[:0])
