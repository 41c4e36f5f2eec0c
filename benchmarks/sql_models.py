"""A dbt model's SQL without dbt's start-up cost, for timing or testing it on tables of one's own."""

from jinja2 import Environment, StrictUndefined

from warehouse.project import PACKAGE

DBT = PACKAGE / "dbt"
_MACROS = ("per_image", "staging_text", "tile_vote", "fingerprint")


def render(model: str, **settings: float) -> str:
    """A first, full build. `ref('x')` becomes the table x, and `source('raw', 'x')` the table raw_x."""
    macros = "".join((DBT / "macros" / f"{name}.sql").read_text(encoding="utf-8") for name in _MACROS)
    sql = next(DBT.glob(f"models/**/{model}.sql")).read_text(encoding="utf-8")
    return (
        Environment(undefined=StrictUndefined)
        .from_string(macros + sql)
        .render(
            config=lambda **_: "",
            is_incremental=lambda: False,
            ref=lambda name: name,
            setting=settings.get,
            source=lambda source, name: f"{source}_{name}",
            var={"reference_dir": (DBT / "reference").as_posix()}.get,
        )
    )
