"""A map of images, or of the cores of tissue microarrays, to patients."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from warehouse.config.tissue import Samples
from warehouse.errors import StudyError, listing
from warehouse.readers.cores import Position, core_key, slide_key
from warehouse.readers.files import bare_name, open_table
from warehouse.readers.names import fold, status_form
from warehouse.readers.table import Table

_HEADERS = {
    "patient": ("patient", "patient id", "case", "case id", "pid", "unique id"),
    "image": ("image", "image id", "image name", "file", "file name", "sample name", "sample", "sample id"),
    "slide": ("slide", "slide id", "slide name", "tma", "tma id", "tma name"),
    "spot": ("spot", "spot id", "core", "core id", "tma core"),
    "row": ("row", "tma row"),
    "column": ("column", "col", "tma column"),
    "batch": ("batch", "staining run"),
    "tissue": ("tissue", "tissue type", "core type", "sample type", "spot type", "type"),
    "valid": ("valid", "is valid", "spot valid", "core valid", "qc"),
}
_TISSUES = {
    "normal tissue": r"normal|benign|non.?(tumou?r|neoplas|malig|cancer)|healthy|uninvolved|adjacent|^(n|nat)$",
    "a control": r"control|ctrl|tonsil|placenta|orientation|marker|cell line",
    "marked as invalid": r"invalid|empty|blank|missing|lost|damaged|folded|no tumou?r",
    "": r"^(?!.*(metasta|recurr|node)).*(tumou?r|cancer|carcinoma|primary|invasive|malignant)|^t$",
}
_VALID = dict.fromkeys(["1", "true", "yes", "y", "valid", "ok", "pass", "passed", "good"], True)
_VALID |= dict.fromkeys(["0", "false", "no", "n", "invalid", "fail", "failed", "bad"], False)


@dataclass(frozen=True)
class Sample:
    patient: str | None
    batch: str | None
    excluded_because: str | None


class SampleMap:
    def __init__(self, path: Path, samples: Samples, batch: str | None) -> None:
        """`batch` is the column that the `cells` entry names, which may be this table's."""
        self._stated = samples
        stated = samples.model_dump(include=set(_HEADERS), exclude_none=True)
        with open_table(path, samples.path, samples, list(stated.values())) as table:
            columns = _columns(table, stated)
            if in_map := batch and table.find(batch):
                columns["batch"] = in_map
            rows = table.read(list(columns.values()))
        self.has_stated_batch = bool(in_map)
        self._by_image, self._has_slides = "image" in columns, "slide" in columns
        self._slide_of: dict[object, str] = {}
        self._samples: dict[object, Sample] = {}
        texts = {part: rows.text(column).to_pylist() for part, column in columns.items()}
        for index in range(len(rows.row_numbers)):
            row = {part: values[index] or "" for part, values in texts.items()}
            places = {part: rows.place(index, column) for part, column in columns.items()}
            core = core_key(row.get("spot", ""), row.get("row", ""), row.get("column", ""))
            if not (row["image"] if self._by_image else core):
                continue
            if self._has_slides and not self._by_image and not row["slide"]:
                raise StudyError(f"{places['slide']} is empty. Fill it in for every core.")
            key = fold(row["image"]) if self._by_image else (slide_key(row.get("slide", "")), core)
            reason = self._why_excluded(row, places)
            sample = Sample(row["patient"] or None, row.get("batch") or row.get("slide") or None, reason)
            other = self._samples.setdefault(key, sample)
            if fold(str(other)) != fold(str(sample)):
                raise StudyError(
                    f"{places['patient']}: this {'image' if self._by_image else 'core'} is also in an earlier row, "
                    f"which differs (patients {other.patient!r} and {sample.patient!r}). Keep one row, or state "
                    "`slide` with `spot`, or with `row` and `column`, under `samples` in study.yml."
                )
        if self._by_image:
            # The map may give `core1.tif` for the image `core1`, as long as that is clear.
            bare = pd.Series(self._samples, dtype=object).groupby(bare_name).unique()
            self._samples = {name: same[0] for name, same in bare.items() if len(same) == 1} | self._samples

    def find(self, position: Position) -> Sample | None:
        keys: list[object] = [fold(name) for name in position.names]
        if not self._by_image:
            slides = [slide_key(slide) for slide in position.slides]
            keys = [(slide, core) for slide in (slides if self._has_slides else [()]) for core in position.cores]
        key = next((key for key in keys if key in self._samples), None)
        if key is None:
            return None
        # Spots and images' names restart on each slide. Only a file's name may rightly stand for several slides.
        is_ambiguous = key == keys[0] if self._by_image else not self._has_slides
        first = self._slide_of.setdefault(key, position.slide)
        if is_ambiguous and slide_key(first) != slide_key(position.slide):
            raise StudyError(
                f"A row of {self._stated.path} fits cores on more than one slide: {first!r} and {position.slide!r}. "
                "Give the table the columns `slide` and `spot`."
            )
        return self._samples[key]

    def _why_excluded(self, row: dict[str, str], places: dict[str, str]) -> str | None:
        if row.get("valid") and not is_valid(row["valid"], places["valid"]):
            return "marked as invalid"
        if tissue := row.get("tissue"):
            kind = next((kind for kind, pattern in _TISSUES.items() if re.search(pattern, fold(tissue))), None)
            if (listed := self._stated.tumour_values) is not None:
                kind = "" if status_form(tissue) in map(status_form, listed) else kind or "not among `tumour_values`"
            if kind is None:
                raise StudyError(
                    f"{places['tissue']}: is {tissue!r} tumour? List the values that are as `tumour_values` under "
                    "`samples` in study.yml."
                )
            if kind:
                return kind
        if re.search(_TISSUES["a control"], fold(row["patient"])):
            return "a control"
        return None if row["patient"] else "has no patient in the table of samples"


def is_valid(text: str, place: str) -> bool:
    if status_form(text) not in _VALID:
        raise StudyError(f"{place}: {text!r} does not say whether the core is valid. Write yes or no.")
    return _VALID[status_form(text)]


def _columns(table: Table, stated: dict[str, str]) -> dict[str, str]:
    """By what each says. Of the image, the spot, and the row and column, only the one that is the key."""
    found = {
        part: table.column(stated[part]) if part in stated else table.first(*names) for part, names in _HEADERS.items()
    }
    keys = [key for key in (("row", "column"), ("spot",), ("image",)) if all(found[part] for part in key)]
    if not (keys and found["patient"]):
        raise StudyError(
            f"{table.label} needs a column of patients, and one of images, or of slides with spots or with rows and "
            "columns. State them under `samples` in study.yml, as `patient` and `image`, or `slide` and `spot`, or "
            f"`slide`, `row` and `column`. It has {listing(table.columns, most=12)}."
        )
    if len(keys) > 1 and (image := found["image"]) and not found["slide"] and "image" not in stated:
        names = table.sample(image)
        found["slide"] = image if len(set(names)) < len(names) else None  # The scan of a whole microarray.
    default = keys[0] if found["slide"] else keys[-1]
    key = next((key for key in keys if any(part in stated for part in key)), default)
    unused = {"image", "spot", "row", "column"} - set(key)
    return {part: column for part, column in found.items() if column and part not in unused}
