"""Tumour outlines from QuPath's GeoJSON, and from ASAP's and ImageScope's XML, in a slide's pixels."""

import gzip
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry import shape

from warehouse.errors import StudyError, listing
from warehouse.readers.names import fold

_TUMOUR = re.compile(r"tumou?r|cancer|carcinoma|metastasis")


@dataclass(frozen=True)
class _Outline:
    geometry: shapely.Geometry
    name: str
    is_hole: bool = False


def read_tumour(path: Path, classes: Sequence[str], scan_corner: tuple[float, float]) -> shapely.Geometry:
    """Where outlines overlap the smaller one decides, so necrosis inside a tumour is cut out of it."""
    try:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        if ".xml" in path.name.lower():
            root = ElementTree.fromstring(data)
            outlines = list(_asap(root) if root.tag == "ASAP_Annotations" else _image_scope(root))
        else:
            outlines = list(_qupath(json.loads(data), scan_corner))
    except (
        ValueError,
        KeyError,
        TypeError,
        AttributeError,
        SyntaxError,
        OSError,
        shapely.errors.ShapelyError,
    ) as error:
        raise StudyError(f"{path.name} is not QuPath GeoJSON, or ASAP or ImageScope XML ({error!r}).") from None
    names = sorted({outline.name for outline in outlines if not outline.is_hole})
    if classes:
        wanted = [name for name in names if fold(name) in map(fold, classes)]
    else:
        wanted = names if names == [""] else [name for name in names if _TUMOUR.fullmatch(fold(name))]
    if not wanted:
        raise StudyError(
            f"{path.name} has no tumour region. Its classes are {listing(names, most=12)}: list those that are tumour "
            "as `tumour_classes` under `slides` in study.yml."
            if names
            else f"{path.name} outlines no area."
        )
    tumour: shapely.Geometry = shapely.Polygon()
    for outline in sorted(outlines, key=lambda outline: -outline.geometry.area):
        # A hand-drawn outline often crosses itself.
        area = shapely.make_valid(outline.geometry, method="structure", keep_collapsed=False)
        tumour = tumour | area if outline.name in wanted and not outline.is_hole else tumour - area
    return tumour


def _qupath(content: Any, corner: tuple[float, float]) -> Iterator[_Outline]:
    """QuPath counts pixels from the corner of the scanned part."""
    for feature in content if isinstance(content, list) else content.get("features", [content]):
        properties, geometry = feature.get("properties") or {}, feature.get("geometry", feature)
        kind = properties.get("objectType", properties.get("object_type", "annotation"))
        if kind == "annotation" and geometry and geometry["type"] in ("Polygon", "MultiPolygon"):
            about = properties.get("classification") or {}
            name = about if isinstance(about, str) else about.get("name") or ": ".join(about.get("names", []))
            yield _Outline(affinity.translate(shape(geometry), *corner), name)


def _asap(root: ElementTree.Element) -> Iterator[_Outline]:
    for annotation in root.iter("Annotation"):
        points = _points(sorted(annotation.iter("Coordinate"), key=lambda point: int(point.get("Order", 0))))
        if annotation.get("Type") in ("Polygon", "Spline", "Rectangle") and len(points) > 2:
            group = annotation.get("PartOfGroup", "None")
            yield _Outline(shapely.Polygon(points), "" if group == "None" else group)


def _image_scope(root: ElementTree.Element) -> Iterator[_Outline]:
    layers = [layer for layer in root.iter("Annotation") if layer.find("Regions/Region") is not None]
    for layer in layers:
        name = layer.get("Name") or (f"Layer {layer.get('Id')}" if len(layers) > 1 else "")
        for region in layer.iter("Region"):
            points, kind = _points(list(region.iter("Vertex"))), region.get("Type", "0")
            if kind == "2":
                circle = shapely.Point(points.mean(axis=0)).buffer(1, quad_segs=32)
                geometry = affinity.scale(circle, *np.ptp(points, axis=0) / 2)
            elif kind == "1":
                geometry = shapely.box(*points.min(axis=0), *points.max(axis=0))
            elif kind in ("0", "5") and len(points) > 2:  # 3 and 4 are arrows and rulers.
                geometry = shapely.Polygon(points)
            else:
                continue
            yield _Outline(geometry, name, region.get("NegativeROA") == "1")


def _points(elements: Sequence[ElementTree.Element]) -> np.ndarray:
    # Both programs write the decimal mark of the computer's locale.
    return np.array([[float(each.attrib[axis].replace(",", ".")) for axis in "XY"] for each in elements])
