"""The `sql` command."""

import csv
import json
import math
import sys
from decimal import Decimal
from typing import Any

import duckdb

from cli.spreadsheet_text import inert
from warehouse.errors import StudyError
from warehouse.study import Study

_BATCH_ROWS = 10_000
_SHOWN_ROWS = 200


def print_query(study: Study, query: str, output_format: str) -> None:
    if output_format == "parquet" and sys.stdout.isatty():
        raise StudyError("Parquet is not text. Send it to a file: oncomart sql ... --format parquet > result.parquet")
    with study.connect() as connection:
        try:
            _WRITERS[output_format](connection, query)
        except duckdb.Error as error:
            raise StudyError(str(error)) from None


def _table(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    if (result := connection.sql(query)) is not None:
        result.show(max_rows=_SHOWN_ROWS, max_width=None if sys.stdout.isatty() else 10_000)


def _csv(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(inert, _start(connection, query)))
    while rows := connection.fetchmany(_BATCH_ROWS):
        writer.writerows(map(inert, row) for row in rows)


def _json(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    columns, separator = _start(connection, query), ""
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise StudyError(f"Two columns are called {repeated[0]!r}, and JSON would keep only one. Rename one with `as`.")
    sys.stdout.write("[")
    while rows := connection.fetchmany(_BATCH_ROWS):
        for row in rows:
            record = dict(zip(columns, map(_json_value, row), strict=True))
            sys.stdout.write(f"{separator}\n{json.dumps(record, default=str, ensure_ascii=False)}")
            separator = ","
    sys.stdout.write("\n]\n")


def _start(connection: duckdb.DuckDBPyConnection, query: str) -> list[str]:
    """Run the query, and give its columns' names."""
    connection.execute(query)
    return [column[0] for column in connection.description or []]


def _json_value(value: Any) -> Any:
    """JSON has no decimals, NaN or infinity."""
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): _json_value(each) for key, each in value.items()}
    return list(map(_json_value, value)) if isinstance(value, list | tuple) else value


def _parquet(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    import pyarrow.parquet as pq

    if (result := connection.sql(query)) is None:
        raise StudyError("That statement gives no rows to write.")
    batches = result.to_arrow_reader()
    with pq.ParquetWriter(sys.stdout.buffer, batches.schema) as writer:
        for batch in batches:
            writer.write_batch(batch)


_WRITERS = {"table": _table, "csv": _csv, "json": _json, "parquet": _parquet}
