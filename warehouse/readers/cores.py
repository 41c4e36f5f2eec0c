"""An image's name, and its place on a tissue microarray, from a cell table's columns or the scanner's name for it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from warehouse.readers.files import bare_name
from warehouse.readers.names import fold, status_form

_AXIS = r"\d{1,2}|[a-z]{1,2}"
_IN_NAME = [
    re.compile(r"(?P<slide>.*?)[ _-]*" + pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:core)?\[(?:(?P<sector>\d),)?(?P<row>{_AXIS}), ?(?P<column>{_AXIS})\]",
        r"(?<![a-z])(?:spot|core)[ _-]?(?P<spot>(?:[a-z]-?)?\d+)",
        r"(?<=[ _-])(?P<spot>[a-z][_-]?\d{1,2}|\d{1,2}[_-]?[a-z])$",
    )
]
_EXPORT_SUFFIX = re.compile(
    r"(_cell_seg_data|[ _]detections|_object_(results|data)|_objects|--\w+_(cell|nuclei|cyto)\w*)$", re.IGNORECASE
)


@dataclass(frozen=True)
class Position:
    """The ways in which a map may refer to an image, the most exact first."""

    name: str
    names: list[str]
    slides: list[str]
    cores: list[tuple[str, ...]]
    slide: str
    """The slide that it is on, as far as is known."""


def position(image: Mapping[str, str], file_label: str, *, is_path: bool) -> Position:
    """`is_path`: the image's name is a vendor's, who writes the scan's whole path."""
    name = (bare_name(image["image"]) if is_path else image["image"]) or bare_name(file_label)
    # inForm writes row 0 and column 0 for a slide that is not a microarray.
    grid = {} if "sector" in image and image.get("row") == image.get("column") == "0" else image
    cores = _cores({"spot": image.get("spot", "")}) + _cores({**grid, "spot": ""})
    files = [file_label, *file_names(file_label)]
    names = [image["image"], name, *files]
    slide, slides = image.get("slide", ""), [name, *files[1:]]
    if match := next(filter(None, (pattern.match(name) for pattern in _IN_NAME)), None):
        named = _cores({part: text or "" for part, text in match.groupdict().items()})
        if not cores or named[0] in cores:
            slides = [match["slide"], *slides]
            return Position(name, _given(names), _given([slide, *slides]), cores or named, slide or match["slide"])
    if cores:
        core = image.get("spot") or f"{image['row']}-{image['column']}"
        slide, name = slide or name, f"{name} {core}"
        names = [name, *names]
    return Position(name, _given(names), _given([slide, *slides]), cores, slide)


def file_names(label: str) -> list[str]:
    """A file's name, and that without what the exporting software added."""
    return list(dict.fromkeys([bare_name(label), bare_name(_EXPORT_SUFFIX.sub("", bare_name(label)))]))


def core_key(*texts: str) -> tuple[str, ...]:
    """`Spot 07` is `7`. `B-3` is `3,B`, as a letter and a number cannot be mistaken for each other."""
    parts = [
        part.lstrip("0") or "0" for part in slide_key(" ".join(map(status_form, texts))) if part not in ("spot", "core")
    ]
    return tuple(sorted(parts) if len(parts) == 2 and parts[0].isdigit() != parts[1].isdigit() else parts)


def slide_key(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\d+|[^\W\d_]+", fold(bare_name(text) if "." in text else text)))


def _cores(parts: Mapping[str, str]) -> list[tuple[str, ...]]:
    if parts.get("spot"):
        return [core_key(parts["spot"])]
    if not (parts.get("row") and parts.get("column")):
        return []
    # Rows and columns restart in each sector, so those beyond the first must not pass for its cores.
    sector = parts.get("sector", "")
    return [core_key("" if sector in ("0", "1") else sector, parts["row"], parts["column"])]


def _given(texts: list[str]) -> list[str]:
    return [text for text in texts if text]
