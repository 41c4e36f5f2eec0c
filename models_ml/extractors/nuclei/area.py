"""The part of a slide in which nuclei are measured: its tissue, inside the tumour regions if it has any."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import shapely

from models_ml.extractors.nuclei.annotations import read_tumour
from models_ml.extractors.nuclei.slide import BLOCK, Slide, View, open_picture
from models_ml.extractors.nuclei.stains import is_stained
from warehouse.errors import StudyError

Contains = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Whether each point, in µm, is inside."""

_MASK_SUFFIXES = (".png", ".tif", ".tiff")
_OVERVIEW_MICRONS = 8.0
_WIDEST_GAP_UM = 40


class Area:
    def __init__(self, slide: Slide, regions: Path | None, classes: Sequence[str]) -> None:
        self._in_regions = regions and _regions(slide, regions, classes)
        view = View(slide, _OVERVIEW_MICRONS)
        self.microns_per_pixel = view.microns_per_pixel
        width, height = (math.ceil(length / view.microns_per_pixel) for length in slide.size_um)
        overview = np.empty((view.rows * BLOCK, view.columns * BLOCK, 3), np.uint8)
        for row, column in product(range(view.rows), range(view.columns)):
            overview[row * BLOCK : (row + 1) * BLOCK, column * BLOCK : (column + 1) * BLOCK] = view.read(column, row, 1)
        self.overview = overview[:height, :width]

        stained = np.vstack([is_stained(strip) for strip in np.array_split(self.overview, view.rows)]).astype(np.uint8)
        gap = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (round(_WIDEST_GAP_UM / _OVERVIEW_MICRONS) | 1,) * 2)
        self._tissue = cv2.morphologyEx(stained, cv2.MORPH_CLOSE, gap) > 0
        self.mask = self._tissue.copy()
        for row, line in enumerate(self.mask if self._in_regions else []):
            columns = np.flatnonzero(line)
            centres = np.array([columns, np.full(len(columns), row)]) + 0.5
            line[columns] = self.contains(*centres * self.microns_per_pixel)

    def contains(self, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
        inside = _look_up(self._tissue, x_um / self.microns_per_pixel, y_um / self.microns_per_pixel)
        if self._in_regions:
            inside[inside] = self._in_regions(x_um[inside], y_um[inside])
        return inside

    def squares(self, side_um: float, margin_pixels: int = 0) -> list[tuple[int, int]]:
        """The column and row of each square of a grid that has any of the area, or is within the margin of it."""
        mask = cv2.dilate(self.mask.astype(np.uint8), np.ones((2 * margin_pixels + 1,) * 2, np.uint8))
        rows, columns = ((np.arange(length) + 0.5) * self.microns_per_pixel // side_um for length in mask.shape)
        for axis, squares in enumerate((rows, columns)):
            mask = np.maximum.reduceat(mask, np.unique(squares, return_index=True)[1], axis=axis)
        return [(column, row) for row, column in np.argwhere(mask).tolist()]


def _regions(slide: Slide, path: Path, classes: Sequence[str]) -> Contains:
    width, height = slide.source.dimensions
    if path.suffix.lower() in _MASK_SUFFIXES:
        mask = _read_mask(path)
        if abs(mask.shape[1] * height / width - mask.shape[0]) > 1 + height / width:
            raise StudyError(
                f"the mask {path.name} is {mask.shape[1]:,} x {mask.shape[0]:,}, which is not the shape of the "
                f"slide's {width:,} x {height:,}. A mask covers the whole slide, at any scale."
            )
        x_scale, y_scale = mask.shape[::-1] / slide.size_um
        return lambda x, y: _look_up(mask, x * x_scale, y * y_scale)
    tumour = read_tumour(path, classes, slide.scan_corner)
    if (tumour & shapely.box(0, 0, width, height)).area <= tumour.area / 2:
        raise StudyError(
            f"most of the tumour in {path.name} lies outside the slide's {width:,} x {height:,} pixels. Check that "
            "it was drawn on this slide, and is in pixels of the full resolution."
        )
    shapely.prepare(tumour)
    return lambda x, y: shapely.contains_xy(tumour, x / slide.microns_per_pixel, y / slide.microns_per_pixel)


def _read_mask(path: Path) -> np.ndarray:
    picture = open_picture(path)
    values = np.asarray(picture if len(picture.getbands()) == 1 else picture.convert("RGB"))
    mask = np.atleast_3d(values).any(axis=2)
    if not mask.any() or np.ptp(values[mask].astype(float), axis=0).any():
        raise StudyError(f"the mask {path.name} must be 0 outside the tumour, and have one other value inside it.")
    return np.asarray(mask)


def _look_up(mask: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    inside: np.ndarray = (x >= 0) & (y >= 0) & (x < mask.shape[1]) & (y < mask.shape[0])
    inside[inside] = mask[y[inside].astype(int), x[inside].astype(int)]
    return inside
