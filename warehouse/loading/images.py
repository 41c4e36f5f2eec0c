"""Whose each image is, what it is called, and why it is left out if it is."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from warehouse.config.tissue import CellSource, NucleusTables
from warehouse.errors import StudyError
from warehouse.loading.inventory import CellTable, Inventory
from warehouse.loading.roster import Roster
from warehouse.readers.cores import file_names, position
from warehouse.readers.files import bare_name
from warehouse.readers.samples import Sample, SampleMap, is_valid

_COLUMNS = [
    "raw_image_key", "source_file", "source_path", "file_key", "image", "is_named", "patient_id", "is_known", "batch",
    "excluded_because", "microns_per_unit", "check_spacing", "cell_count", "unplaced_count", "filtered_count",
    "last_row", "extent", "spacing", "doubled", "crowding", "content", "constants", "is_slide",
]  # fmt: skip
_NO_CELLS: dict[str, Any] = {"image": "", "patient": "", "constants": {}} | dict.fromkeys(
    ["raw_image_key", "first_row", "cell_count", "unplaced_count", "filtered_count", "last_row"], 0
)


def describe_images(inventory: Inventory, files: Sequence[dict[str, Any]], roster: Roster) -> pd.DataFrame:
    maps: dict[int, SampleMap] = {}
    rows = []
    for table, file in zip(inventory.cell_tables, files, strict=True):
        source = table.source
        if source.samples and id(source) not in maps:
            maps[id(source)] = SampleMap(inventory.path(source.samples.path), source.samples, source.batch)
        # A file with only a header, as an empty core gives, is counted as an excluded image.
        for image in file["images"] or [{}]:
            described = _image(table, _NO_CELLS | image, maps.get(id(source)), roster)
            rows.append(described | {"microns_per_unit": microns_per_unit(table, file)})
    images = pd.DataFrame(rows, columns=_COLUMNS)
    kinds = [_image_ids(same) for _, same in images.groupby("is_slide")]
    return images.assign(image_id=pd.concat(kinds) if kinds else None)


def microns_per_unit(table: CellTable, file: dict[str, Any]) -> float:
    if file["in_microns"]:
        return 1.0
    if table.source.microns_per_pixel is None:
        is_unknown = file["format"] in ("generic", "anndata")
        hint = "1 if they are microns already" if is_unknown else "the scan's properties show it"
        raise StudyError(
            f"study.yml: state `microns_per_pixel` for the coordinates in {table.source.path!r} ({hint}). "
            "It decides which cells are neighbours, so it is never guessed."
        )
    return table.source.microns_per_pixel


def _image(table: CellTable, image: dict[str, Any], samples: SampleMap | None, roster: Roster) -> dict[str, Any]:
    source = table.source
    where = position(image, table.label, is_path=not source.image)
    if samples:
        if source.batch and image["first_row"] and "batch" not in image and not samples.has_stated_batch:
            raise StudyError(f"Neither {table.label} nor the table of samples has the column {source.batch!r}.")
        sample = samples.find(where) or Sample(None, None, "not in the table of samples")
        spellings = [sample.patient] if sample.patient else []
    else:
        sample = Sample(None, None, None)
        spellings = [image["patient"], bare_name(image["patient"])] if source.patient else file_names(table.label)
    matches = [roster.match(typed, source.cohort) for typed in spellings if typed]
    match = next((match for match in matches if match.is_known), matches[0] if matches else None)

    reasons = [sample.excluded_because, match and match.excluded_because]
    if image.get("valid") and not is_valid(image["valid"], f"{table.label}, row {image['first_row']}"):
        reasons.append("marked as invalid")
    if match and not match.is_known:
        reasons.append("patient is not in the clinical table")
    return image | {
        "source_file": table.label,
        "source_path": source.path,
        "file_key": table.key,
        "image": where.name,
        "is_named": bool(image["image"]),
        "patient_id": match and match.patient_id,
        "is_known": bool(match and match.is_known),
        "batch": image.get("batch") or sample.batch,
        "excluded_because": next(filter(None, [*reasons, _too_few_cells(image, source)]), None),
        "check_spacing": source.check_spacing,
        "is_slide": isinstance(source, NucleusTables),
    }


def _too_few_cells(image: dict[str, Any], source: CellSource) -> str | None:
    if not image["cell_count"]:
        return "no cells that meet `include`" if image["filtered_count"] else "no cells with coordinates"
    return f"fewer than {source.min_cells:,} cells" if image["cell_count"] < source.min_cells else None


def _image_ids(images: pd.DataFrame) -> pd.Series:
    """An image's own name, with its patient or its file in front where that is needed to be unique."""
    ids = images["image"]
    by_patient = images["patient_id"].fillna("") + "/" + ids
    for longer in (by_patient, images["source_file"] + "/" + by_patient):
        ids = ids.mask(ids.duplicated(keep=False), longer)
    return ids + ids.groupby(ids).cumcount().map(lambda repeat: f" ({repeat + 1})" if repeat else "").astype(str)
