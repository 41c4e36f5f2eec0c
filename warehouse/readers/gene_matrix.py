"""A table of genes by samples, or of samples by genes."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from warehouse.errors import StudyError, listing
from warehouse.readers.gene_names import gene_key, symbols
from warehouse.readers.names import words
from warehouse.readers.table import Rows, Table

ROW_NAMES = "(row names)"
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
    table = with_row_names(table)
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
    return _genes_down(table, first, others) if across > down else _genes_across(table, first, others)


def read_levels(table: Table, genes: Collection[str]) -> GeneMatrix:
    """Without the clinical table: the genes are on whichever side names more of `genes`, which are gene keys."""

    def count(names: list[str | None]) -> int:
        return sum(gene_key(name) in genes for name in symbols(names) if name)

    table = with_row_names(table)
    first, *others = table.columns
    if across := count(list(others)):
        down = count(table.read([first]).text(first).to_pylist())
        if across > down:
            return _genes_across(table, first, others)
    first = table.first(*SYMBOL_HEADERS) or first
    return _genes_down(table, first, level_columns(table, first))


def level_columns(table: Table, genes: str) -> list[str]:
    """Those beside the column of genes, except descriptions. CHR-01 is a sample, though `chr` is a description."""
    return [
        name
        for name in table.columns
        if name != genes and (table.is_numeric(name) if re.search(r"\d", name) else not _describes_genes(table, name))
    ]


def with_row_names(table: Table) -> Table:
    """pandas leaves the row names' header empty, and R leaves it out."""
    header = table.source.header
    is_short = {len(row) for row in table.source.head if any(row)} == {len(header) + 1}
    if is_short or not header[0].strip():
        header[: int(not is_short)] = [ROW_NAMES]
        return Table(table.label, table.source, table.decimal)
    return table


def read_block(table: Table, key: str, columns: list[str]) -> tuple[Rows, np.ndarray]:
    """The rows, and their numbers as (columns, rows)."""
    if not columns:
        raise StudyError(f"{table.label} has no column of numbers beside {key!r}.")
    rows = table.read([key, *columns])
    return rows, np.array([rows.numbers(column).to_numpy(zero_copy_only=False) for column in columns])


def _genes_down(table: Table, first: str, samples: list[str]) -> GeneMatrix:
    rows, values = read_block(table, first, samples)
    return GeneMatrix(samples, symbols(rows.text(first).to_pylist()), values)


def _genes_across(table: Table, first: str, genes: list[str]) -> GeneMatrix:
    rows, values = read_block(table, first, genes)
    names = rows.text(first).to_pylist()
    repeats = pd.Series(names).str.lower().duplicated() | pd.isna(names)
    if repeats.any():
        raise StudyError(f"{rows.place(repeats.argmax(), first)} is empty, or repeats a sample. Keep one row a sample.")
    return GeneMatrix(names, symbols(genes), values.T)


def _describes_genes(table: Table, column: str) -> bool:
    return not table.is_numeric(column) or bool(_ABOUT_A_GENE.search(" ".join(words(column))))
