"""A dbt model's SQL without dbt, to run it on other tables than the stored ones."""

from types import SimpleNamespace

import duckdb
from jinja2 import Environment, StrictUndefined

from warehouse.project import PACKAGE

_DBT = PACKAGE / "dbt"
_MACROS = ("per_image", "staging_text", "tile_vote", "fingerprint", "channels", "current_details")


def render(model: str, connection: duckdb.DuckDBPyConnection | None = None, **settings: object) -> str:
    """A first, full build. `ref('x')` becomes the table x, and `source('raw', 'x')` the table raw_x.

    `connection` answers the queries that a model makes while it is rendered.
    """
    environment = Environment(undefined=StrictUndefined)
    names = environment.from_string((_DBT / "macros" / "names.sql").read_text(encoding="utf-8")).module
    paths = [*(_DBT / "macros" / f"{name}.sql" for name in _MACROS), next(_DBT.glob(f"models/**/{model}.sql"))]
    return environment.from_string("".join(path.read_text(encoding="utf-8") for path in paths)).render(
        config=lambda **_: "",
        execute=True,
        is_incremental=lambda: False,
        ref=lambda name: name,
        run_query=connection and (lambda query: SimpleNamespace(rows=connection.execute(query).fetchall())),
        setting=settings.get,
        source=lambda source, name: f"{source}_{name}",
        sql_text=vars(names)["sql_text"],
        var={"reference_dir": (_DBT / "reference").as_posix()}.get,
    )
