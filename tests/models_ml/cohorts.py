"""Simulated cohorts in memory, as the fold runner takes them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from models_ml.cell_graphs import CellGraphs
from models_ml.lung_scans import LungGraphs
from models_ml.networks.tiles import Tiles
from models_ml.patients import Patients
from models_ml.study_data import StudyData
from tests.sql import run_models


def random_tiles(sizes, features=4, seed=0, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    sizes = torch.tensor(sizes)
    cells = int(sizes.sum())
    sides = (11 * sizes.sqrt()).repeat_interleave(sizes)[:, None]
    positions = torch.rand(cells, 2, generator=generator, dtype=torch.float64) * sides
    distances = torch.cdist(positions, positions)
    ends = (distances <= 20).triu(1).nonzero()
    tiles = Tiles.from_cells(torch.rand(cells, features, generator=generator, dtype=dtype), positions, sizes)
    return tiles.with_edges(ends, 20 / distances[ends[:, 0], ends[:, 1]].clamp(min=0.5))


def with_labels(outcomes):
    long = run_models(["labels"], {"outcomes": outcomes.reset_index().assign(endpoint="os")})["labels"]
    return outcomes[["time_months", "event"]].join(long.pivot(index="patient_id", columns="scheme", values="label"))


def immune_tables(ids, hazard, seed=0):
    """Fractions of which two follow `hazard`, and 30 radiomic features of which the first six follow those."""
    rng = np.random.default_rng([seed, 1])
    logits = rng.normal(0, 0.4, (len(ids), 8))
    logits[:, :2] += np.outer(hazard, [0.6, -0.6])
    fractions = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    radiomics = rng.normal(size=(len(ids), 30))
    radiomics[:, :6] += (logits[:, 0] - logits[:, 1])[:, None]
    return {
        "features/immune": pd.DataFrame(fractions, ids).add_prefix("cell type "),
        "features/radiomics": pd.DataFrame(radiomics, ids).add_prefix("texture "),
    }


def chest_scans(ids, hazard, seed=0):
    """Lung graphs and small crops, in which the tumour's features and brightness follow `hazard`."""
    rng = np.random.default_rng([seed, 2])
    features = 3 * rng.normal(size=(10, 24)) + rng.normal(size=(len(ids), 10, 24))
    features[:, 9, :8] += 2 * hazard[:, None]
    adjacency = np.zeros((len(ids), 10, 10), bool)
    adjacency[:, [0, 1, 1, 2, 2, 3, 3, 3], [1, 2, 3, 4, 5, 6, 7, 8]] = True
    adjacency[np.arange(len(ids)), rng.integers(4, 9, len(ids)), 9] = True
    lungs = LungGraphs(ids, features.astype(np.float32), adjacency | adjacency.transpose(0, 2, 1))
    crops = rng.normal(-300, 100, (len(ids), 8, 8, 8)) + 200 * hazard[:, None, None, None]
    return {"lungs": lungs, "crops": dict(zip(ids, crops.astype(np.int16), strict=True))}


def noise_cohort(patients=60, seed=0, *, has_groups=False, has_cells=True, **validation):
    """Nothing in it says anything of survival. The last five patients are external."""
    rng = np.random.default_rng(seed)
    ids = pd.Index([f"P{number:03}" for number in range(patients + 5)], name="patient_id")
    outcomes = pd.DataFrame(
        {"time_months": rng.uniform(1, 90, patients), "event": rng.random(patients) < 0.7}, ids[:-5]
    )
    frame = outcomes.reset_index().assign(endpoint="os", cohort_role="development", batch="a")
    splits = run_models(["splits"], {"outcomes": frame, "patients": frame}, **validation)["splits"]
    tnm = pd.DataFrame(rng.integers(0, 4, (len(ids), 3)).astype(float), ids, ["T", "N", "M"])
    groups = pd.Categorical.from_codes(tnm["T"].astype(int), ["I", "II", "III", "IV"], ordered=True)
    age = np.where(rng.random(len(ids)) < 0.1, np.nan, rng.normal(60, 9, len(ids)))
    tables = {
        "stage": pd.DataFrame({"stage": groups}, ids) if has_groups else tnm,
        "scores/mine": pd.DataFrame({"risk": rng.normal(size=len(ids))}, ids),
        "covariates": pd.DataFrame({"age": age, "sex": rng.choice(["F", "M", None], len(ids))}, ids),
        "features/composition": pd.DataFrame(rng.dirichlet(np.ones(8), len(ids)), ids, list("abcdefgh")),
    }
    tables["features/spatial"] = tables["features/composition"].add_prefix("share: ") ** 0.5
    tables |= immune_tables(ids, np.zeros(len(ids)), seed)
    graphs = None
    if has_cells:
        owners = pd.DataFrame({"patient_id": ids.repeat(rng.integers(1, 4, len(ids)))})
        tiles = random_tiles(rng.integers(3, 14, len(owners)), seed=seed)
        graphs = CellGraphs(tiles, owners.assign(tile_id=owners.index.astype(str)), list("abcd"), 20.0)
    splits = splits.sort_values(["repeat", "fold", "patient_id"])
    everyone = Patients(ids, tables, graphs, **chest_scans(ids, np.zeros(len(ids)), seed))
    return StudyData(everyone, with_labels(outcomes), splits, ids[-5:])


def signal_cohort(patients=60, seed=0, **options):
    """With feature sets that do predict survival, so that a lasso has something to choose."""
    data = noise_cohort(patients, seed, **options)
    ids, tables = data.patients.ids, data.patients.tables
    time = data.outcomes["time_months"].reindex(ids, fill_value=40)
    tables["features/signal"] = tables["features/composition"].sub(time / 200, axis=0)
    tables["features/spatial"] = tables["features/signal"].add_prefix("share: ")
    hazard = (45 - time.to_numpy()) / 25
    tables |= immune_tables(ids, hazard, seed)
    return replace(data, patients=replace(data.patients, **chest_scans(ids, hazard, seed)))
