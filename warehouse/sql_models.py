"""A dbt model's SQL without dbt, to run it on other tables than the stored ones."""

from types import SimpleNamespace
from typing import Any

import duckdb
from jinja2 import Environment, StrictUndefined

from warehouse.project import PACKAGE

_DBT = PACKAGE / "dbt"
_MACROS = ("per_image", "staging_text", "tile_vote", "fingerprint", "channels", "current_details", "join_order")


def render(model: str, connection: duckdb.DuckDBPyConnection | None = None, **settings: object) -> str:
    """A first, full build. `ref('x')` becomes the table x, and `source('raw', 'x')` the table raw_x.

    `connection` answers the queries that a model makes while it is rendered.
    """
    return _rendered(_source(model), connection, settings, {})


def create_temporary(connection: duckdb.DuckDBPyConnection, model: str) -> None:
    """A table of the model's name, made between its hooks: without them, some models' joins would fill the disk."""
    config: dict[str, Any] = {}
    query = _rendered(_source(model), connection, {}, config)

    def run(hooks: str | list[str]) -> None:
        for hook in [hooks] if isinstance(hooks, str) else hooks:
            connection.execute(_rendered(hook, connection, {}, {}))

    run(config.get("pre_hook", []))
    try:
        connection.execute(f"create or replace temporary table {model} as {query}")
    finally:
        run(config.get("post_hook", []))


def _source(model: str) -> str:
    return next(_DBT.glob(f"models/**/{model}.sql")).read_text(encoding="utf-8")


def _rendered(
    text: str, connection: duckdb.DuckDBPyConnection | None, settings: dict[str, object], config: dict[str, Any]
) -> str:
    """What the text states with `config()` is put in `config`."""
    environment = Environment(undefined=StrictUndefined)
    names = environment.from_string((_DBT / "macros" / "names.sql").read_text(encoding="utf-8")).module
    macros = "".join((_DBT / "macros" / f"{name}.sql").read_text(encoding="utf-8") for name in _MACROS)
    return environment.from_string(macros + text).render(
        config=lambda **stated: config.update(stated) or "",
        execute=True,
        is_incremental=lambda: False,
        ref=lambda name: name,
        run_query=connection and (lambda query: SimpleNamespace(rows=connection.execute(query).fetchall())),
        setting=settings.get,
        source=lambda source, name: f"{source}_{name}",
        sql_text=vars(names)["sql_text"],
        var={"reference_dir": (_DBT / "reference").as_posix()}.get,
    )
