"""A study's slides, each with its regions and the place of its table of nuclei."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from warehouse.config.tissue import SlideSource
from warehouse.errors import StudyError, listing
from warehouse.readers.files import bare_name
from warehouse.readers.names import fold
from warehouse.storage import digest
from warehouse.study import Study

METHOD = 2
"""Raise it with any change to what the extractor measures, so that slides are read again. Upgrades alone keep them."""

# What lies beside slides: outlines, tables, the GDC's logs and MIRAX's data.
_BESIDE_SLIDES = (".xml", ".json", ".geojson", ".gz", ".txt", ".csv", ".tsv", ".xlsx", ".parcel", ".dat", ".ini", ".md")
_REGIONS_NAME = re.compile(r"[-_. ](mask|regions?|annotations?|tumou?r|asap)$")


@dataclass(frozen=True)
class SlideFile:
    files: list[Path]
    """Its own, and then its companions."""
    label: str
    source: SlideSource
    regions: Path | None
    nuclei: Path
    """Named after all that decides its content, in a folder of the same name that also holds its overlay."""

    @property
    def overlay(self) -> Path:
        return self.nuclei.with_suffix(".jpg")


def find_slides(
    study: Study, source: SlideSource, match: Callable[[str], list[str]], content: Callable[[str], str]
) -> list[SlideFile]:
    """`match` gives the labels of a pattern's files, and `content` a label's digest."""
    outlines = set(match(source.regions) if source.regions else [])
    labels = slide_labels(source.path, [label for label in match(source.path) if label not in outlines])
    regions = _pair(labels, sorted(outlines), source) if source.regions else {}
    settings = [METHOD, source.microns_per_pixel, study.config.nuclei.max_area_um2]
    slides = []
    for label in labels:
        path, own = study.root / label, regions.get(label)
        others = companions(path)
        parts = [part for each in others for part in (sorted(each.rglob("[!.]*")) if each.is_dir() else [each])]
        pixels = [content(str(Path(label).parent / part.relative_to(path.parent))) for part in parts if part.is_file()]
        key = digest([content(label), own and [content(own), source.tumour_classes], settings, *pixels])
        nuclei = study.internal.joinpath("nuclei", key, f"{key}.parquet")
        slides.append(SlideFile([path, *others], label, source, study.root / own if own else None, nuclei))
    return slides


def companions(slide: Path) -> list[Path]:
    """What OpenSlide reads beside a slide's own file, in the formats that are several files."""
    suffix = slide.suffix.lower()
    if suffix == ".mrxs":
        found = [slide.with_suffix("")]
    elif suffix in (".vms", ".vmu"):  # An INI file, some of whose values are the others' names.
        values = {line.partition("=")[2].strip() for line in slide.read_text(errors="replace").splitlines()}
        found = [path for path in slide.parent.iterdir() if path.name in values]
    elif suffix == ".dcm":  # A file for each level.
        found = [path for path in slide.parent.iterdir() if path.suffix.lower() == ".dcm"]
    else:
        found = []
    return sorted(path for path in found if path != slide and path.exists())


def slide_labels(pattern: str, labels: Sequence[str]) -> list[str]:
    if slides := [label for label in labels if not label.lower().endswith(_BESIDE_SLIDES)]:
        return slides
    raise StudyError(f"{pattern!r} matches no slide, only tables or regions.")


def _pair(slides: Sequence[str], outlines: Sequence[str], source: SlideSource) -> dict[str, str]:
    """A file of regions has its slide's name, perhaps with a word such as `_mask` after it."""
    names = [fold(bare_name(label)) for label in slides]
    counts = Counter(names)
    by_name: dict[str, list[str]] = {}
    for label in outlines:
        name = fold(bare_name(label))
        short = _REGIONS_NAME.sub("", name)
        fitting = next((each for each in (name, short, bare_name(short)) if each in counts), name)
        by_name.setdefault(fitting, []).append(label)
    for label, name in zip(slides, names, strict=True):
        if name in by_name and (len(by_name[name]) > 1 or counts[name] > 1):
            raise StudyError(
                f"Which regions belong to {label}? Its name fits {listing(by_name[name])}, and {counts[name]} "
                "slide(s). Give each slide a name of its own, and one file of regions."
            )
    bare = [label for label, name in zip(slides, names, strict=True) if name not in by_name]
    if bare and not source.regions_optional:
        raise StudyError(
            f"No file in {source.regions!r} has the name of the slide {listing(bare)}. Draw its regions, or state "
            "`regions_optional: true` under `slides` in study.yml to measure all the tissue of such slides."
        )
    return {label: by_name[name][0] for label, name in zip(slides, names, strict=True) if name in by_name}
