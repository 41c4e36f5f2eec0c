"""The expectations that a study adds to ours."""

from collections.abc import Sequence

import pandas as pd

from expectations import suites
from expectations.validation import Finding, Validator
from warehouse.config.section import UserExpectation
from warehouse.errors import StudyError, suggestion
from warehouse.loading.bundles import Stored
from warehouse.loading.inventory import CellTable
from warehouse.readers.names import skeleton


def check_frame(
    validator: Validator, suite: str, frame: pd.DataFrame, stated: Sequence[UserExpectation]
) -> list[Finding]:
    checks = []
    for each in stated:
        name, known = each.type if each.type.startswith("expect_") else f"expect_{each.type}", suites.column_types()
        if name not in known:
            raise StudyError(f"study.yml, expectations: there is no type {each.type!r}. {suggestion(name, known)}")
        try:
            is_numeric = frame[each.column].dtype == float
            checks.append(suites.stated(name, each.column, each.model_extra or {}, is_numeric=is_numeric))
        except ValueError as error:
            raise StudyError(f"study.yml, expectations > {each.type} of {each.column!r}: {error}") from None
    try:
        return validator.validate(suite, frame, checks, {each.column: each.column for each in stated})
    except (TypeError, ValueError) as error:
        raise StudyError(f"study.yml: the expectations of {suite} do not fit their columns' values: {error}") from None


def check_cells(validator: Validator, table: CellTable, read: Stored) -> list[Finding]:
    """On the features and categories that were read, by their names or their headers."""
    named = {name: each["stored_as"] for each in read.file["columns"] for name in (each["feature"], each["header"])}
    stored = {}
    for each in table.source.expectations:
        found = named.get(each.column) or {skeleton(name): key for name, key in named.items()}.get(
            skeleton(each.column)
        )
        if not found:
            raise StudyError(
                f"study.yml, expectations: {each.column!r} is not among the features and categories of "
                f"{table.label}. {suggestion(each.column, named)}"
            )
        stored[each.column] = found
    cells = read.cells(["source_row", *stored.values()]).to_pandas()
    frame = pd.DataFrame({name: cells[key] for name, key in stored.items()})
    frame = frame.assign(place=table.label, source_row=cells["source_row"])
    return check_frame(validator, table.label, frame, table.source.expectations) if len(frame) else []
