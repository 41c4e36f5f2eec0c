"""What must hold for clinical tables and cell tables before dbt sees them."""

from collections.abc import Mapping, Sequence
from typing import Any

from great_expectations import expectations as gxe

from expectations.validation import Check

MAX_FOLLOW_UP_YEARS = 100
MAX_IMAGE_EXTENT_UM = 1_000_000
MAX_DOUBLED_SHARE = 0.2
PLAUSIBLE_SPACING_UM = (1.5, 50.0)


def patient_table() -> list[Check]:
    """A table with a row for each patient, after identical repeated rows have been merged."""
    return [
        Check(
            gxe.ExpectColumnValuesToNotBeNull(column="patient_id"),
            "Every row needs a patient ID",
            "Fill it in or delete the row.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeUnique(column="patient_id"),
            "Rows of the same patient must agree",
            "Keep one row for each patient; in a clinical table, `include:` can choose it.",
        ),
    ]


def cohorts() -> list[Check]:
    """The patients of all cohorts together."""
    return [
        Check(
            gxe.ExpectColumnValuesToBeUnique(column="match_id"),
            "A patient ID may appear in only one cohort",
            "If these are different people, give one of the cohorts an `id_prefix` in study.yml.",
        )
    ]


def barcodes() -> list[Check]:
    """Two samples of one patient, taken for two patients, would stand on both sides of a split."""
    return [
        Check(
            gxe.ExpectColumnValuesToBeUnique(column="participant"),
            "A TCGA patient may have only one ID in the clinical tables",
            "Name the column of patient barcodes as `patient:`, or keep the primary tumours with `include:`.",
        )
    ]


def endpoint(name: str, statuses: Sequence[str], max_time: float) -> list[Check]:
    """One endpoint of one cohort. `max_time` is the longest believable follow-up, in the file's unit."""
    times = [
        Check(
            gxe.ExpectColumnValuesToBeBetween(column=column, min_value=0, max_value=max_time),
            f"{label} of endpoint {name!r} must lie between 0 and {MAX_FOLLOW_UP_YEARS} years",
            "Correct the values, or the endpoint's `unit` in study.yml. Leave an unknown time empty, or leave the "
            "patient out with `include: {ID COLUMN: {not: [ID]}}`.",
        )
        for column, label in (("time", "Times"), ("censored_time", "Censoring times"))
    ]
    status = Check(
        gxe.ExpectColumnValuesToBeInSet(column="status", value_set=list(statuses)),
        f"Every status of endpoint {name!r} must be listed as an event or as censored",
        "Add each value to `event_values`, `censored_values` or `unknown_values` in study.yml.",
    )
    return [*times, status]


def timed(name: str) -> list[Check]:
    """How many of the events, and of the censored, have a time. Losing either kind would skew every estimate."""
    return [
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="timed", min_value=1),
            f"Both the events and the censored patients of endpoint {name!r} must have times",
            "If a second column has the times of the censored, state it as `censored_time`, or `censored_end`.",
        )
    ]


def treatment(values: Sequence[str]) -> list[Check]:
    return [
        Check(
            gxe.ExpectColumnValuesToBeInSet(column="treatment", value_set=list(values)),
            "Every value of the treatment must be listed as treated or untreated",
            "Add each value to `treated_values` or `untreated_values` in study.yml, or empty it if it is unknown.",
        )
    ]


def images(radius_um: float, max_cells: int, max_neighbours: int) -> list[Check]:
    """The profile of every image."""
    return [
        Check(
            gxe.ExpectColumnValuesToBeUnique(column="content"),
            "No image may be loaded twice, or be a copy of another",
            "These have the same cells. Remove the copies, or narrow `path` in study.yml.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeUnique(column="identity"),
            "An image's cells must all be in one file",
            "Join the files if they are parts of one image. Otherwise give the images different names.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="doubled", max_value=MAX_DOUBLED_SHARE),
            f"At most {MAX_DOUBLED_SHARE:.0%} of an image's cells may lie exactly on another",
            "If cells are listed twice, as overlapping regions do, keep one region with `include:`. If the "
            "coordinates are only coarse, set `check_spacing: false`.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="cell_count", max_value=max_cells),
            f"An image may have at most {max_cells:,} cells",
            "If the file holds many images, name the column that tells them apart with `image:`.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="extent_um", max_value=MAX_IMAGE_EXTENT_UM),
            "An image may span at most 1 metre",
            "Check `microns_per_pixel`, and look for stray coordinates in the file.",
        ),
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="crowding_um", min_value=radius_um),
            f"A cell may have at most {max_neighbours:,} neighbours within {radius_um:g} µm",
            "Check `microns_per_pixel` and `graphs.radius_um`, and that `image:` tells the images apart.",
        ),
    ]


def spacing() -> list[Check]:
    """The typical distance between nearest cells, one row for each `cells` entry."""
    low, high = PLAUSIBLE_SPACING_UM
    return [
        Check(
            gxe.ExpectColumnValuesToBeBetween(column="spacing_um", min_value=low, max_value=high),
            f"Nearest cells in tissue are typically {low:g} to {high:g} µm apart",
            "Check `microns_per_pixel`, and that `image:` tells the images apart. "
            "If the spacing is right, as in a thinned sample, set `check_spacing: false`.",
        )
    ]


def column_types() -> dict[str, type]:
    """Great Expectations' expectations of one column, by name."""
    kinds = [getattr(gxe, name) for name in dir(gxe) if name.startswith("ExpectColumn")]
    return {kind.expectation_type: kind for kind in kinds if "column" in kind.__fields__}


def stated(name: str, column: str, arguments: Mapping[str, Any], *, is_numeric: bool) -> Check:
    """A user's own expectation, with arguments as study.yml has them: as text. ValueError if they do not fit."""

    def typed(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [typed(key, each) for each in value]
        if key.startswith("strict") or key == "exact_match":
            return str(value).lower() in ("true", "yes", "1")
        if key in ("min_value", "max_value", "value", "mostly", "threshold") or (is_numeric and key == "value_set"):
            return int(value) if str(value).isdigit() else float(value)
        return value

    expectation = column_types()[name](column=column, **{key: typed(key, value) for key, value in arguments.items()})
    shown = ", ".join(f"{key} {value}" for key, value in arguments.items())
    claim = name.removeprefix("expect_column_").replace("_", " ")
    requirement = f"study.yml expects {column!r} {claim}" + (f" ({shown})" if shown else "")
    return Check(expectation, requirement, "Correct the values, or the expectation.")
