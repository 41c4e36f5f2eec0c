"""Run dbt's SQL models on frames, without dbt's seconds of start-up."""

import duckdb
import numpy as np
import pandas as pd

from warehouse.sql_models import render

SETTINGS = {"radius_um": 20.0, "tile_cells": 100, "folds": 5, "repeats": 1, "seed": 0, "hold_out": "patients"}
SETTINGS["has_cell_tables"] = True
SCHEMES = [
    {"scheme": "binary", "lower_months": 24.0, "upper_months": 48.0},
    {"scheme": "ternary", "lower_months": 12.0, "upper_months": 60.0},
    {"scheme": "horizon", "lower_months": 60.0, "upper_months": 60.0},
]


def run_models(models, tables, **settings):
    """Build `models` in order on `tables`. Returns each one's frame by name."""
    settings = SETTINGS | settings
    with duckdb.connect(config={"threads": 2}) as connection:
        for name, table in ({"settings": pd.DataFrame([settings | {"schemes": SCHEMES}])} | tables).items():
            connection.register(name, table)
        for model in models:
            connection.execute(f"create table {model} as {render(model, **settings)}")
        return {model: connection.table(model).df() for model in models}


def graph(images, models=("int_tiles", "cells", "int_edges", "cell_edges"), **settings):
    """The cells, tiles and edges of images given as arrays of x, y and optionally one feature."""
    cells = pd.concat(
        pd.DataFrame(
            {"raw_image_key": number, "source_row": np.arange(len(points)) + 1, "f_a": points[:, -1]}
            | {f"{axis}_{end}": points[:, column] for column, axis in enumerate("xy") for end in ("min", "max")}
        )
        for number, points in enumerate(np.asarray(image, float) for image in images)
    )
    names = [f"image {number:03}" for number in range(len(images))]
    sizes = [len(image) for image in images]
    described = pd.DataFrame(
        {"raw_image_key": range(len(images)), "microns_per_unit": 1.0, "cell_count": sizes, "last_row": sizes}
        | dict.fromkeys(["batch", "excluded_because"], pd.array([None] * len(images), "string"))
        | dict.fromkeys(["image_id", "patient_as_typed", "source_file", "file_key"], names)
    )
    tables = {
        "raw_cells": cells,
        "stg_images": described,
        "patients": described[["image_id", "batch"]].set_axis(["patient_id", "batch"], axis=1),
    }
    return run_models(["int_images", "images", "int_cells", *models], tables, **settings)
