"""A picture for checking a scan: the airway and the graph from the front, and three slices with lobes and tumour."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw
from skimage.segmentation import find_boundaries

from models_ml.extractors.lung.anatomy import LANDMARKS, LOBES, NODES
from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.structures import Structures

_SIDE, _LINE = 400, 20
_LOBE_COLOURS, _TUMOUR_COLOUR = ("#56b4e9", "#3060ff", "#f0e442", "#009e73", "#cc79a7"), "#ff3b00"
_NODE_COLOURS = (*["white"] * len(LANDMARKS), *_LOBE_COLOURS, _TUMOUR_COLOUR)
_PALETTE = np.array([ImageColor.getrgb(colour) for colour in ("black", *_LOBE_COLOURS)], np.float32)
_X, _Y, _Z = range(3)


def draw_check(found: Structures) -> Image.Image:
    low, high = found.lobes.boxes[:, 0].min(axis=0), found.lobes.boxes[:, 1].max(axis=0)
    high[_Z] = max(high[_Z], found.points[0, _Z])
    view = Grid.cube((low + high) / 2, 1.15 * (high - low).max(), _SIDE)
    tumour, left, right = found.tumour.centre, found.lobes.centres[:2], found.lobes.centres[2:]
    panels = [
        _graph(found, view),
        _airway(found),
        _slice(found, view, _Y, found.airway.landmarks.carina[_Y], "Coronal, at the carina"),
        _slice(found, view, _Z, tumour[_Z], "Axial, at the tumour"),
        _slice(found, view, _X, right[:, _X].mean(), "Right lung"),
        _slice(found, view, _X, left[:, _X].mean(), "Left lung"),
    ]
    page = Image.new("RGB", (3 * _SIDE, 2 * _SIDE + 3 * _LINE))
    for place, panel in enumerate(panels):
        page.paste(panel, (place % 3 * _SIDE, place // 3 * _SIDE))
    pen = ImageDraw.Draw(page)
    for number, (node, colour) in enumerate(zip(NODES, _NODE_COLOURS, strict=True)):
        name = f"{number} {node.replace('_', ' ')}" + " (approx.)" * found.is_approximate[number]
        pen.text((10 + number % 5 * 238, 2 * _SIDE + 8 + number // 5 * _LINE), name, colour, font_size=15)
    return page


def _graph(found: Structures, view: Grid) -> Image.Image:
    grid = found.chest.grid
    labels = grid.labels(found.lobes.mask)
    depths = np.stack([(labels == label).sum(axis=1) for label in range(1, len(LOBES) + 1)], axis=-1)
    lobes = depths @ _PALETTE[1:] / depths.sum(axis=-1).max() * 0.7
    panel = _from_front(lobes, grid, view)
    pen = ImageDraw.Draw(panel)
    for edge in found.edges:
        pen.line(_pixels(found.points[list(edge)], view), _NODE_COLOURS[edge[1]], 2)
    _mark_nodes(pen, found.points, view)
    return _titled(panel, "The graph, from the front", "R", "L")


def _airway(found: Structures) -> Image.Image:
    airway = found.airway
    view = Grid.cube(airway.landmarks.carina, 210, _SIDE)
    depth_mm = airway.mask.sum(axis=1) * airway.grid.step_mm[_Y]
    panel = _from_front(np.where(depth_mm > 0, 70 + 5 * depth_mm, 0).clip(0, 200), airway.grid, view)
    pen = ImageDraw.Draw(panel)
    for line in airway.landmarks.lines:
        pen.line(_pixels(line, view), "#00d0ff")
    _mark_nodes(pen, airway.landmarks.points, view)
    return _titled(panel, "Airway and landmarks", "R", "L")


def _from_front(projection: np.ndarray, grid: Grid, view: Grid) -> Image.Image:
    """A (z, x) array on one grid, as the other sees it with the head up."""
    left, _, bottom = (view.first - grid.first) / grid.step_mm + 0.5
    right, _, top = (view.last - grid.first) / grid.step_mm + 0.5
    image = Image.fromarray(projection.astype(np.uint8)).convert("RGB")
    return image.transform(
        (_SIDE, _SIDE), Image.Transform.EXTENT, (left, top, right, bottom), Image.Resampling.BILINEAR
    )


def _pixels(points: np.ndarray, view: Grid) -> list[tuple[float, float]]:
    return [(x, _SIDE - z) for x, _, z in ((points - view.first) / view.step_mm).tolist()]


def _mark_nodes(pen: ImageDraw.ImageDraw, points: np.ndarray, view: Grid) -> None:
    for number, pixel in enumerate(_pixels(points, view)):
        pen.circle(pixel, 8, _NODE_COLOURS[number], "black")
        pen.text(pixel, str(number), "black", anchor="mm", font_size=13)


def _slice(found: Structures, view: Grid, axis: int, position_mm: float, title: str) -> Image.Image:
    is_cut = np.arange(3) == axis
    plane = Grid(np.where(is_cut, position_mm, view.first), view.step_mm, np.where(is_cut, 1, view.size))
    grey = np.interp(plane.hounsfield(found.chest.scan).squeeze(), (-1100, 400), (0, 255))
    rgb = np.repeat(grey[..., None], 3, axis=-1)
    lobes = plane.labels(found.lobes.mask).squeeze()
    rgb[lobes > 0] = 0.7 * rgb[lobes > 0] + 0.3 * _PALETTE[lobes[lobes > 0]]
    rgb[plane.labels(found.airway.grid.image(found.airway.mask)).squeeze() > 0] = ImageColor.getrgb("#00d0ff")
    rgb[find_boundaries(plane.labels(found.tumour.mask).squeeze())] = ImageColor.getrgb(_TUMOUR_COLOUR)
    panel = Image.fromarray(rgb[:: 1 if axis == _Z else -1].astype(np.uint8))
    return _titled(panel, title, *(("front", "back") if axis == _X else ("R", "L")))


def _titled(panel: Image.Image, title: str, at_left: str, at_right: str) -> Image.Image:
    pen = ImageDraw.Draw(panel)
    for text, spot, anchor in (
        (title, (6, 6), "la"),
        (at_left, (6, _SIDE / 2), "lm"),
        (at_right, (_SIDE - 6, _SIDE / 2), "rm"),
    ):
        pen.text(spot, text, "white", anchor=anchor, font_size=16, stroke_width=2, stroke_fill="black")
    return panel
