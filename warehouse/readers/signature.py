"""A signature matrix: each gene's level in each pure cell type."""

from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.config.genes import Signature
from warehouse.errors import StudyError, listing
from warehouse.readers.files import open_table
from warehouse.readers.gene_matrix import SYMBOL_HEADERS, level_columns, read_block, with_row_names
from warehouse.readers.gene_names import gene_key, symbols
from warehouse.statistics.levels import HIGHEST_LOG, scale_of, to_linear

MOST_CELL_TYPES, MOST_GENES = 200, 20_000


def read_signature(path: Path, source: Signature) -> pd.DataFrame:
    """Linear levels, with gene keys in order as the index and a column for each cell type.

    The genes are on the longer side of the file, as there have to be more of them than cell types.
    """
    label = source.path
    with open_table(path, label, source) as table:
        table = with_row_names(table)
        first = table.first(*SYMBOL_HEADERS) or table.columns[0]
        columns = level_columns(table, first)
        rows, values = read_block(table, first, columns)
    names = rows.text(first).to_pylist()
    if (empty := np.argwhere(np.isnan(values.T))).size:
        row, column = empty[0]
        raise StudyError(f"{rows.place(row, columns[column])} is empty. A signature has a level in every cell.")
    genes, cell_types, values = (names, columns, values.T) if len(names) >= len(columns) else (columns, names, values)
    if not 2 <= len(cell_types) <= MOST_CELL_TYPES or len(genes) > MOST_GENES:
        raise StudyError(
            f"{label} has {len(genes):,} genes and {len(cell_types):,} cell types. A signature has 2 to "
            f"{MOST_CELL_TYPES} cell types and at most {MOST_GENES:,} genes."
        )
    keys = [name and gene_key(name) for name in symbols(genes)]
    if None in names or None in keys:
        raise StudyError(f"{label} has levels without a name for their gene or cell type. Name or remove them.")
    if source.scale is None and values.max() < HIGHEST_LOG:
        raise StudyError(
            f"The levels in {label} are all below {HIGHEST_LOG}, so they may be logarithms. In study.yml, write "
            "`signature: {path: ..., scale: log2}`, or `linear`, `log10` or `ln`."
        )
    scale = scale_of(values.T, cell_types, label, source.scale or "linear")
    levels = pd.DataFrame(to_linear(values, scale), keys, cell_types)
    levels = levels[~pd.util.hash_pandas_object(levels).duplicated().to_numpy()]
    for side in (levels.index, levels.columns):
        if side.has_duplicates:
            raise StudyError(f"{label} has {listing(side[side.duplicated()].unique())} more than once. Keep one.")
    if (same := levels.T.duplicated(keep=False)).any():
        raise StudyError(f"In {label}, {listing(levels.columns[same])} have the same levels. Keep one of them.")
    return levels.sort_index()
