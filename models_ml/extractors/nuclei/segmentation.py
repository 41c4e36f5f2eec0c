"""Nuclei in a picture of about 0.5 µm a pixel, and their size, shape and colour."""

from functools import partial

import cv2
import numpy as np
import pandas as pd

from models_ml.extractors.nuclei import outlines
from models_ml.extractors.nuclei.stains import reference_rgb
from models_ml.extractors.nuclei.thresholds import basins, best_regions
from warehouse.config.tissue import LARGEST_NUCLEUS_UM2

MICRONS_PER_PIXEL = 0.5

# Stain is a share of the slide's 99th percentile of haematoxylin.
_EOSIN_SHARE = 0.1
_SMOOTHING_UM = 0.35
_LOWEST_THRESHOLD, _THRESHOLD_STEP = 0.3, 0.05
_SURROUNDINGS_UM, _SURROUNDINGS_SHARE = 10.0, 0.75
_FAINTEST_EDGE_PER_UM = 0.1
_SMALLEST_UM2 = 7.5
_WAIST_UM, _UM_PER_STAIN = 0.125, 2.5
_STEPS_A_WAIST = 4
_HAEMATOXYLIN_DENSITY, _EOSIN_DENSITY = 1.5, 0.55
_LEEWAY_UM, _RIM_UM = 0.75, 0.375
_UNEVEN_RIM, _LEAST_SCORE = 5.0, 0.7
_PALEST_RIM = 0.2
_MOST_OVERLAP = 0.2


def segment(amounts: np.ndarray, is_ink: np.ndarray, microns_per_pixel: float) -> np.ndarray:
    """Labels from 1, and 0 for the background, given the (2, height, width) amounts of haematoxylin and eosin."""
    stain = amounts[0] + _EOSIN_SHARE * amounts[1]
    shapes = _candidates(stain, microns_per_pixel)
    # Lenses blur light, not density, so an edge is where the share of light absorbed falls most steeply.
    shade = 1 - np.exp(-_HAEMATOXYLIN_DENSITY * amounts[0] - _EOSIN_DENSITY * amounts[1])
    reaches = outlines.traced(shapes, shade, _LEEWAY_UM / microns_per_pixel)
    scores = _scores(shapes, reaches, amounts[0], stain, shade, microns_per_pixel)
    best = np.argsort(-scores)[: np.count_nonzero(scores >= _LEAST_SCORE)]
    labels = outlines.painted(shapes[best], reaches[best], len(stain), stain.shape[1], _MOST_OVERLAP)

    pixels = np.bincount(labels.ravel())
    is_nucleus = pixels * microns_per_pixel**2 >= _SMALLEST_UM2
    is_nucleus &= np.bincount(labels[is_ink], minlength=len(pixels)) < pixels / 2
    is_nucleus[0] = False
    return np.asarray((np.cumsum(is_nucleus) * is_nucleus).astype(np.int32).take(labels))


def _candidates(stain: np.ndarray, microns_per_pixel: float) -> np.ndarray:
    """Ellipses that may be nuclei, from two thresholdings that go wrong in different places."""
    stain = cv2.GaussianBlur(stain, (0, 0), _SMOOTHING_UM / microns_per_pixel)
    surroundings = cv2.blur(stain, (round(_SURROUNDINGS_UM / microns_per_pixel) | 1,) * 2)
    # Against its surroundings a nucleus stands out of dark cytoplasm or a crowd, but a large one fades.
    relative = stain - _SURROUNDINGS_SHARE * (surroundings - _LOWEST_THRESHOLD)
    stain = np.pad(stain, 1, "edge")
    shapes = []
    # Parting regions where they pale separates nuclei that are pressed together, but breaks up open chromatin.
    for heights, paling in ((stain[1:-1, 1:-1], _UM_PER_STAIN * stain), (relative, 0)):
        labels = _split(_regions(heights, stain, microns_per_pixel), paling, microns_per_pixel)
        shapes.append(outlines.ellipses(labels, _SMALLEST_UM2 / microns_per_pixel**2))
    return np.vstack(shapes) - [1, 1, 0, 0, 0]


def _regions(heights: np.ndarray, stain: np.ndarray, microns_per_pixel: float) -> np.ndarray:
    """A mask of the best regions at any threshold of `heights`. It and `stain` have a frame of one pixel."""
    levels = np.pad(np.clip((heights - _LOWEST_THRESHOLD) / _THRESHOLD_STEP, 0, 255).astype(np.uint8), 1)
    mask = best_regions(
        levels.ravel(),
        stain.ravel(),
        levels.shape[1],
        _SMALLEST_UM2 / microns_per_pixel**2,
        LARGEST_NUCLEUS_UM2 / microns_per_pixel**2,
        _FAINTEST_EDGE_PER_UM * microns_per_pixel,
    ).reshape(levels.shape)
    # Open chromatin leaves holes, which a flood from the frame does not reach.
    cv2.floodFill(mask, None, (0, 0), [2])
    return np.asarray(mask != 2).view(np.uint8)


def _split(mask: np.ndarray, paling_um: np.ndarray | float, microns_per_pixel: float) -> np.ndarray:
    """Labels that part touching nuclei, where the distance into the mask plus `paling_um` has a pass."""
    inside_um = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 1) * microns_per_pixel
    relief = np.clip((inside_um + paling_um) * (_STEPS_A_WAIST / _WAIST_UM), 1, 255).astype(np.uint8)
    return np.asarray(basins((relief * mask).ravel(), mask.shape[1], _STEPS_A_WAIST)).reshape(mask.shape)


def _scores(
    shapes: np.ndarray,
    reaches: np.ndarray,
    haematoxylin: np.ndarray,
    stain: np.ndarray,
    shade: np.ndarray,
    microns_per_pixel: float,
) -> np.ndarray:
    """The mean fall of stain across each outline, times its width, and less if its rim is unevenly dark."""
    inside, outside = (
        partial(outlines.beside, shapes, reaches, side * _RIM_UM / microns_per_pixel) for side in (-1, 1)
    )
    edges_per_um = (inside(stain) - outside(stain)).clip(0).mean(axis=1) / (2 * _RIM_UM)
    areas_um2 = outlines.areas(shapes, reaches) * microns_per_pixel**2
    rims = inside(shade)
    unevenness = rims.std(axis=1) / rims.mean(axis=1).clip(1e-6)
    # Red cells have sharp outlines too.
    is_possible = (areas_um2 >= _SMALLEST_UM2) & (inside(haematoxylin).mean(axis=1) >= _PALEST_RIM)
    return np.asarray(is_possible * edges_per_um * np.sqrt(areas_um2) * np.exp(-_UNEVEN_RIM * unevenness))


def measure(labels: np.ndarray, amounts: np.ndarray, microns_per_pixel: float) -> pd.DataFrame:
    """A row for each label. Positions are from the picture's corner; axes are of the ellipse with the same moments."""
    places = np.flatnonzero(labels > 0)
    y, x = np.divmod(places, labels.shape[1])
    owners = labels.ravel()[places].astype(np.intp) - 1
    pixels = np.bincount(owners)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(owners, values) / pixels)

    x_mean, y_mean = mean(x), mean(y)
    dx, dy = x - x_mean[owners], y - y_mean[owners]
    # A pixel is a square, whose own variance is 1/12.
    xx, yy, xy = mean(dx * dx) + 1 / 12, mean(dy * dy) + 1 / 12, mean(dx * dy)
    major, minor = (4 * np.sqrt((xx + yy) / 2 + sign * np.hypot((xx - yy) / 2, xy)) for sign in (1, -1))
    lengths = {"x_um": x_mean + 0.5, "y_um": y_mean + 0.5, "major": major, "minor": minor}
    return pd.DataFrame(
        {name: values * microns_per_pixel for name, values in lengths.items()}
        | {"area": pixels * microns_per_pixel**2, "ratio": major / minor}
        | dict(
            zip(
                ("rMean", "gMean", "bMean"),
                map(mean, reference_rgb(amounts.reshape(2, -1).take(places, axis=1))),
                strict=True,
            )
        )
    )
