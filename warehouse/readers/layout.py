"""What the columns of a cell table mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from warehouse.config.section import Condition
from warehouse.readers.names import matches_pattern
from warehouse.readers.table import Table


@dataclass(frozen=True)
class Measurement:
    """A column of the file, the name that it has in the warehouse, and the marker that it is about."""

    column: str
    name: str
    marker: str | None = None
    channel: str | None = None
    """The marker as the file spells it, with its dye."""


@dataclass(frozen=True)
class Layout:
    x: tuple[str, str]
    """The columns of a cell's lower and upper edge; the same column twice for a point."""
    y: tuple[str, str]
    features: Sequence[Measurement]
    categories: Sequence[Measurement] = ()
    image_columns: Mapping[str, str | None] = field(default_factory=dict)
    """What tells images apart: the columns of `image`, `slide`, `spot`, `row` and so on."""
    include: Mapping[str, Condition] = field(default_factory=dict)
    """What a row must meet to be a cell."""
    in_microns: bool = False
    """Whether the file itself says that its coordinates are microns."""


def select(table: Table, offered: Sequence[Measurement], wanted: Sequence[str]) -> list[Measurement]:
    """The measurements that `wanted` asks for by name, marker or pattern, or any column by its header."""
    chosen: list[Measurement] = []
    for request in wanted:
        matches = [
            measurement
            for measurement in offered
            for name in (measurement.column, measurement.name, measurement.marker)
            if name and matches_pattern(name, request)
        ]
        if not matches:
            column = table.column(request)
            matches = [known for known in offered if known.column == column] or [Measurement(column, column)]
        chosen += matches
    return list(dict.fromkeys(chosen))
