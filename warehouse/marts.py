"""For dbt's Python models: compute a mart only for what is new, and read settings."""

from collections.abc import Callable
from typing import Any

import duckdb
import pandas as pd
import pyarrow as pa


def refreshed(
    this: object,
    session: duckdb.DuckDBPyConnection,
    rows: duckdb.DuckDBPyRelation,
    compute: Callable[[pd.DataFrame], pa.Table],
) -> pa.Table:
    """What `compute` gives for `rows`, reusing whatever the table `this` already has for an `evaluation_key`.

    A key covers the run, the data, the settings and the code, so a result that has the same key still holds.
    """
    wanted = rows.aggregate("evaluation_key", "evaluation_key").fetchall()
    try:
        kept = session.sql(
            f"select * from {this} where evaluation_key in ?", params=[[key for (key,) in wanted]]
        ).to_arrow_table()
    except (duckdb.CatalogException, duckdb.BinderException):
        return compute(rows.df())
    done = set(kept["evaluation_key"].unique().to_pylist())
    keys = ", ".join(f"'{key}'" for (key,) in wanted if key not in done)
    new = compute(rows.filter(f"evaluation_key in ({keys})" if keys else "false").df())
    return pa.concat_tables([kept.cast(new.schema), new]) if done else new


def setting(settings: duckdb.DuckDBPyRelation, name: str) -> Any:
    return settings.project(name).fetchall()[0][0]
