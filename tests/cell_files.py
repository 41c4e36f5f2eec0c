"""Read one cell table, without a study."""

from pathlib import Path

import pyarrow as pa

from warehouse.config.tissue import CellSource
from warehouse.readers.cells import read_cells


def read_file(path, **options):
    """What the file held, its cells with features by name, and those names."""
    path = Path(path)
    with read_cells(path, path.name, CellSource(path=path.name, **options), "key") as reader:
        cells = pa.Table.from_batches(reader.batches(), reader.schema).to_pandas()
        file = reader.summary()
    names = {column["stored_as"]: column["feature"] for column in file.columns}
    return file, cells.rename(columns=names), list(names.values())
