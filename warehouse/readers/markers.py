"""Markers' names, made the same whichever software wrote them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace

from warehouse.readers.layout import Measurement
from warehouse.readers.names import skeleton

_DYE = re.compile(
    r"(?<=\w)[ ._(]+(?P<dye>(?:opal|alexa(?:[ ._]?fluor)?|af|cy|ppd|atto)[ ._]*(?:polaris[ ._]*)?\d[\d.]*|fitc|tritc)"
    r"[ ._)]*$",
    re.IGNORECASE,
)


def of_marker(column: str, channel: str, measure: str = "") -> Measurement:
    """`FOXP3 (Opal 620)` and `nucleus_mean` give the feature `FOXP3_nucleus_mean` of the marker `FOXP3`."""
    marker = _tidy(channel)
    return Measurement(column, "_".join(filter(None, [marker.replace(" ", "_"), measure])), marker, channel)


def of_shape(column: str, part: str | None, measure: str, unit: str = "") -> Measurement:
    name = "_".join(filter(None, [part or "cell", measure, unit]))
    return Measurement(column, name.lower().replace(" ", "_"), "morphology")


def spellings(measurement: Measurement) -> set[str]:
    """What `markers:` may call this measurement's marker: by its name, its dye or both."""
    if measurement.marker == "morphology":
        return set()
    channel = measurement.channel or measurement.name
    dye = _DYE.search(channel)
    return {skeleton(name) for name in (measurement.marker, channel, _tidy(channel), dye and dye["dye"]) if name}


def renamed(measurement: Measurement, markers: Mapping[str, str]) -> Measurement:
    known = spellings(measurement) if markers else set()
    for old, new in markers.items():
        if skeleton(old) in known:
            measure = measurement.name[len(measurement.marker or measurement.name) :]
            channel = measurement.channel or measurement.name
            return replace(measurement, name=new.replace(" ", "_") + measure, marker=new, channel=channel)
    return measurement


def _tidy(channel: str) -> str:
    marker = _DYE.sub("", unicodedata.normalize("NFKC", channel)).strip()
    return "DAPI" if skeleton(marker) in ("nucleidapi", "dapidapi") else marker
