"""Small simulated studies, and ways to run and query them."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from warehouse.loading.inventory import Inventory
from warehouse.loading.raw_tables import load
from warehouse.study import Study

BIN = Path(sys.executable).parent
OS = {"time": "months", "unit": "months", "event": "status", "event_values": ["dead"], "censored_values": ["alive"]}


def oncomart(*arguments, cwd=None):
    return subprocess.run([BIN / "oncomart", *map(str, arguments)], cwd=cwd, capture_output=True, text=True)


def succeed(*arguments):
    result = oncomart(*arguments)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stderr == ""
    return result.stdout


def query(folder, sql):
    with Study(folder).connect() as connection:
        return connection.sql(sql).df()


def value(folder, sql):
    return query(folder, sql).iloc[0, 0]


def clinical_frame(patients=6, seed=0, prefix="P"):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "id": [f"{prefix}{number}" for number in range(1, patients + 1)],
            "months": rng.uniform(1, 80, patients).round(1),
            "status": rng.choice(["dead", "alive"], patients, p=[0.75, 0.25]),
            "stage": rng.choice(["IA", "IIA", "IIB", "IIIA", "IIIC"], patients),
            "age": rng.integers(40, 85, patients),
            "sex": rng.choice(["F", "M"], patients),
        }
    )


def cell_frame(cells=120, seed=0):
    rng = np.random.default_rng(seed)
    x, y = rng.uniform(0, 11 * cells**0.5, (2, cells)).round(2)
    kinds = rng.choice(["tumour", "T cell"], cells)
    return pd.DataFrame(
        {"cell_id": range(cells), "x": x, "y": y, "CD8": rng.random(cells).round(3), "cell_type": kinds}
    )


def write_study(folder, patients=6, cells=120, cohort=None, source=None, **settings):
    """A generic cell table for each patient, unless `cells` is 0. `cohort` and `source` add to their entries."""
    (folder / "cells").mkdir(parents=True, exist_ok=True)
    clinical = clinical_frame(patients)
    clinical.to_csv(folder / "clinical.csv", index=False)
    config = {"clinical": [{"path": "clinical.csv", "patient": "id", "endpoints": {"os": OS}} | (cohort or {})]}
    if cells:
        for seed, patient in enumerate(clinical["id"]):
            cell_frame(cells, seed).to_csv(folder / "cells" / f"{patient}.csv", index=False)
        config["cells"] = [{"path": "cells/*.csv", "x": "x", "y": "y", "microns_per_pixel": 1} | (source or {})]
    write_config(folder, config | settings)
    return folder


def write_config(folder, config):
    (folder / "study.yml").write_text(yaml.safe_dump(config, sort_keys=False, allow_unicode=True), encoding="utf-8")


def read_config(folder):
    return yaml.safe_load((folder / "study.yml").read_text(encoding="utf-8"))


def edit_csv(path, change):
    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    change(frame).to_csv(path, index=False)


def load_raw(folder):
    """Read and validate without dbt. Returns the raw tables by name."""
    study = Study(folder)
    load(study, Inventory(study))
    return {path.stem: pd.read_parquet(path) for path in study.raw.glob("*.parquet")}
