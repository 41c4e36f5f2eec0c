"""A covariate of the clinical table, regrouped as study.yml says."""

import numpy as np
import pandas as pd

from warehouse.config.clinical import Covariate
from warehouse.errors import StudyError, suggestion
from warehouse.readers.columns import as_found, one_spelling, text
from warehouse.readers.conditions import is_among, meets
from warehouse.readers.names import status_form
from warehouse.readers.table import Rows


def read_covariate(rows: Rows, covariate: Covariate) -> pd.DataFrame:
    """`value`, as floats or text; and `level_rank`, which is set for the levels whose order study.yml states."""
    column = rows.table.column(covariate.column)
    is_known = ~is_among(rows.text(column), covariate.unknown_values)
    known = rows.where(is_known)
    if covariate.groups:
        values = _grouped(known, column, covariate)
    else:
        values = one_spelling(text(known, column)) if covariate.reference else as_found(known, column)
    values = values.set_axis(np.flatnonzero(is_known)).reindex(range(len(is_known)))

    ranks = {group: rank for rank, group in enumerate(covariate.groups, 1)}
    if reference := covariate.reference:
        levels = [*covariate.groups] or values.dropna().unique().tolist()
        matching = [level for level in levels if status_form(level) == status_form(reference)]
        if not matching:
            raise StudyError(
                f"study.yml: covariate {covariate.column!r} has no level {reference!r} to be its reference. "
                f"{suggestion(reference, levels)}"
            )
        ranks |= dict.fromkeys(matching, 0)
    return pd.DataFrame({"value": values, "level_rank": values.map(ranks).astype(float)})


def _grouped(rows: Rows, column: str, covariate: Covariate) -> pd.Series:
    typed = text(rows, column)
    met = pd.DataFrame({group: meets(rows, column, condition) for group, condition in covariate.groups.items()})
    for index in typed.index[typed.notna() & (met.sum(axis=1) != 1)][:1]:
        advice = (
            "more than one of the covariate's `groups`. Keep it in one"
            if met.loc[index].any()
            else "none of the covariate's `groups`. Add it to one, or to `unknown_values`,"
        )
        raise StudyError(f"{rows.place(index, column)}: {typed[index]!r} is in {advice} in study.yml.")
    return met.idxmax(axis=1).where(typed.notna())
