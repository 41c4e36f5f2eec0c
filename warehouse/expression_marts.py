"""For dbt's Python models: the expression as one matrix, and marts that are kept until it changes."""

from collections.abc import Callable

import duckdb
import pandas as pd
import pyarrow as pa

from warehouse.config.genes import ExpressionSource
from warehouse.marts import refreshed
from warehouse.storage import digest, file_digest
from warehouse.study import Study

Relation = duckdb.DuckDBPyRelation


def expression_levels(expression: Relation, genes: Relation) -> pd.DataFrame:
    """Patients by genes, from the raw tables of these names."""
    table, names = expression.to_arrow_table(), genes.order("position").df()["gene"]
    values = table["levels"].combine_chunks().flatten().to_numpy(zero_copy_only=False)
    return pd.DataFrame(values.reshape(len(table), len(names)), table["patient_id"].to_pylist(), names)


def refreshed_with_expression(
    this: object,
    session: duckdb.DuckDBPyConnection,
    groups: Relation,
    raw: tuple[Relation, Relation],
    compute: Callable[[pd.DataFrame, pd.DataFrame, ExpressionSource], pa.Table],
) -> pa.Table:
    """As `refreshed`, with keys that also cover the expression and its settings. It is read only if there is work."""
    study = Study.of(session)
    settings = study.config.expression or ExpressionSource.model_construct(path="")
    files = [file_digest(study.raw / f"{name}.parquet") for name in ("expression", "genes")]
    context = digest([files, settings.model_dump()])
    rows = groups.project(f"* replace (md5(evaluation_key || '{context}') as evaluation_key)")
    return refreshed(
        this, session, rows, lambda new: compute(new, expression_levels(*raw) if len(new) else pd.DataFrame(), settings)
    )
