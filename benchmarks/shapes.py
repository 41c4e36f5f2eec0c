"""Simulated studies, each large in another way."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

from cli.demo.study import CLINICAL, clinical_entry, simulate_patients

_TYPES = np.array(["tumour", "T cell", "B cell", "macrophage", "stromal", "endothelial"])


@dataclass(frozen=True)
class Shape:
    patients: int = 80
    images: int = 1
    """For each patient."""
    cells: int = 400
    markers: int = 8
    first_image_cells: int = 0
    features: int = 50
    scores: int = 0


SHAPES = {
    "small": Shape(),
    "5,000 images": Shape(patients=200, images=25, cells=100),
    "5 M cells in a slide": Shape(first_image_cells=5_000_000),
    "200 markers": Shape(patients=100, cells=3000, markers=200),
    "5,000 patients": Shape(patients=5000, cells=150, features=500),
    "50 runs": Shape(patients=300, scores=44),
}


def write_shape(folder: Path, shape: Shape, models: list[dict[str, object]]) -> None:
    rng = np.random.default_rng(7)
    clinical = simulate_patients(rng, shape.patients)
    trait = clinical.pop("infiltration")
    (folder / "cells").mkdir(parents=True)
    (folder / "new").mkdir()
    clinical.to_csv(folder / CLINICAL)
    for number, patient in enumerate(clinical.index):
        for image in range(shape.images):
            cells = shape.first_image_cells * (number == 0) or shape.cells
            csv.write_csv(_image(rng, patient, cells, shape.markers), folder / "cells" / f"{patient}-{image}.csv")
    csv.write_csv(_image(rng, "newcomer", shape.cells, shape.markers), folder / "new" / "newcomer.csv")
    values = pd.DataFrame(rng.normal(size=(shape.patients, shape.features)), trait.index).add_prefix("f")
    values.iloc[:, :5] = values.iloc[:, :5].sub(2 * trait, axis=0)
    values.round(4).to_csv(folder / "features.csv")
    table = {"path": "features.csv", "patient": "Patient ID"}
    config = yaml.safe_load(clinical_entry()) | {
        "simulated": True,
        "cells": {"path": "cells/*.csv", "patient": "patient", "x": "x", "y": "y", "microns_per_pixel": 1},
        "features": table | {"name": "table"},
        "scores": [table | {"name": f"score_{number}", "risk": f"f{number}"} for number in range(shape.scores)],
        "models": models,
    }
    (folder / "study.yml").write_text(yaml.safe_dump(config))


def _image(rng: np.random.Generator, patient: str, cells: int, markers: int) -> pa.Table:
    x, y = rng.uniform(0, 11 * cells**0.5, (2, cells)).round(2)
    levels = {f"M{number}": rng.lognormal(size=cells).round(3) for number in range(markers)}
    about = {"patient": pa.repeat(patient, cells), "x": x, "y": y, "cell_type": rng.choice(_TYPES, cells)}
    return pa.table(about | levels)
