"""A table of genes by samples, or of samples by genes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from warehouse.errors import StudyError, listing
from warehouse.readers.names import words
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Table

SYMBOL_HEADERS = ("Hugo_Symbol", "gene symbol", "symbol", "gene name", "gene")
_ABOUT_A_GENE = re.compile(r"\b(gene|entrez|ensembl|symbol|description|name|length|chr|chromosome|start|end|strand)\b")


@dataclass(frozen=True)
class GeneMatrix:
    samples: list[str]
    genes: list[str | None]
    values: np.ndarray
    """(samples, genes). NaN where a value is missing."""


def read_gene_matrix(table: Table, is_patient: Callable[[str], bool]) -> GeneMatrix:
    """The samples are on whichever side names more patients of the study."""
    header = table.source.header
    # pandas leaves the row names' header empty, and R leaves it out.
    is_short = {len(row) for row in table.source.head if any(row)} == {len(header) + 1}
    if is_short or not header[0].strip():
        header[: int(not is_short)] = ["(row names)"]
        table = Table(table.label, table.source, table.decimal)
    first, *others = table.columns
    names = table.sample(first)
    across, down = (sum(map(is_patient, side)) for side in (table.columns, names))
    if not across and not down:
        names = table.read([first]).text(first).drop_null().to_pylist()
        if not any(map(is_patient, names)):
            raise StudyError(
                f"{table.label} names no patient of the clinical table, either in its header ({listing(others, 3)}) "
                f"or in its first column ({listing(names, 3)})."
            )
    if across > down:
        first = table.first(*SYMBOL_HEADERS) or first
        others = [name for name in table.columns if name != first]
        others = [name for name in others if is_patient(name) or not _describes_genes(table, name)]
    if is_patient(first):
        raise StudyError(f"{table.label} starts with {first!r}. Its first column must name the genes, or the samples.")
    rows = table.read([first, *others])
    names = rows.text(first).to_pylist()
    values = np.array([rows.numbers(column).to_numpy(zero_copy_only=False) for column in others])
    if across > down:
        return GeneMatrix(others, list(map(symbol, names)), values)
    repeats = pd.Series(names).str.lower().duplicated() | pd.isna(names)
    if repeats.any():
        raise StudyError(f"{rows.place(repeats.argmax(), first)} is empty, or repeats a sample. Keep one row a sample.")
    return GeneMatrix(names, list(map(symbol, others)), values.T)


def symbol(name: str | None) -> str | None:
    """`TP53|7157` is TP53. None for the ways of saying that there is no gene."""
    name = (name or "").partition("|")[0].strip()
    return None if name in ("", "?", "Unknown") else name


def _describes_genes(table: Table, column: str) -> bool:
    numbers, others = count_numbers(table.sample(column))
    return others > numbers or bool(_ABOUT_A_GENE.search(" ".join(words(column))))
