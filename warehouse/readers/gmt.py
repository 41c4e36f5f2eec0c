"""Gene sets in GMT: on each line a name, a description and genes, separated by tabs."""

import unicodedata
from functools import cache
from pathlib import Path

import pandas as pd
import pyarrow as pa

from warehouse.errors import StudyError
from warehouse.readers.decoding import decode
from warehouse.readers.gene_names import symbol


def read_gmt(path: Path, label: str) -> pd.DataFrame:
    try:
        with pa.input_stream(path) as stream:
            text = decode(stream.read()).text
    except OSError as error:
        raise StudyError(f"{label} is damaged: {error}") from None
    restored = cache(symbol)  # A gene is in many sets.
    sets: dict[str, tuple[str, list[str]]] = {}
    for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        fields = [" ".join(field.split()).strip('"') for field in line.split("\t")]
        if not any(fields) or line.startswith("#"):
            continue
        if len(fields) < 3:
            raise StudyError(f"{label}, line {number} is not GMT: a name, a description and genes, separated by tabs.")
        entry = fields[1], sorted({gene.upper() for gene in map(restored, fields[2:]) if gene})
        if entry[1] and sets.setdefault(fields[0], entry) != entry:
            raise StudyError(f"{label}, line {number}: an earlier set is also called {fields[0]!r}. Rename one.")
    if not sets:
        raise StudyError(f"{label} has no gene set.")
    return pd.DataFrame([(name, *entry) for name, entry in sets.items()], columns=["gene_set", "description", "genes"])
