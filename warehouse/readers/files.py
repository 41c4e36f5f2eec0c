"""Open a file of rows and columns, by its extension."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from warehouse.config.section import TableFile
from warehouse.errors import StudyError
from warehouse.readers import h5ad, parquet, spreadsheet
from warehouse.readers.delimited import Delimited
from warehouse.readers.table import Source, Table


@contextmanager
def open_table(path: Path, label: str, options: TableFile, expected: Sequence[str] = ()) -> Iterator[Table]:
    """`label` is the file's name in messages. `expected` column names help to find the header."""
    source: Source
    try:
        if path.suffix.lower() in parquet.SUFFIXES:
            source = parquet.Parquet(path)
        elif path.suffix.lower() in h5ad.SUFFIXES:
            source = h5ad.H5ad(path, label)
        elif path.suffix.lower() in spreadsheet.SUFFIXES:
            source = spreadsheet.Spreadsheet(path, label, options, expected)
        else:
            source = Delimited(path, label, options.encoding, expected)
        yield Table(label, source, options.decimal)
    except (pa.ArrowException, csv.Error, OSError) as error:
        if getattr(error, "errno", None):  # The system's fault, such as a full disk, not the file's.
            raise
        raise StudyError(f"{label} is damaged, or is not a table: {error}") from None


def bare_name(label: str) -> str:
    """A file's name without its folders and extensions. Either kind of slash separates folders."""
    name = label.replace("\\", "/").rpartition("/")[2]
    return re.sub(r"(?<=.)(\.ome)?\.[a-z][a-z0-9]{1,6}(\.gz)?$", "", name, flags=re.IGNORECASE)
