"""Read one cell table, without a study."""

from pathlib import Path

import pandas as pd

from warehouse.config.tissue import CellSource
from warehouse.readers.cells import read_cells


def read_file(path, scratch, **options):
    """What the file held, its cells with features by name, and those names."""
    path = Path(path)
    file = read_cells(path, path.name, CellSource(path=path.name, **options), "key", scratch / "raw.parquet")
    names = {column["stored_as"]: column["feature"] for column in file.columns}
    return file, pd.read_parquet(scratch / "raw.parquet").rename(columns=names), list(names.values())
