"""Nuclei in a picture of about 0.5 µm a pixel, and their size, shape and colour."""

import cv2
import numpy as np
import pandas as pd

from models_ml.extractors.nuclei.stains import reference_rgb
from models_ml.extractors.nuclei.thresholds import basins, best_regions, grown
from warehouse.config.tissue import LARGEST_NUCLEUS_UM2

MICRONS_PER_PIXEL = 0.5

# Stain is a share of the slide's 99th percentile of haematoxylin.
_EOSIN_SHARE = 0.05
_NOISE_STAIN, _SMOOTHING_UM = 0.15, 0.3
_LOWEST_THRESHOLD, _THRESHOLD_STEP = 0.2, 0.025
_FAINTEST_EDGE_PER_UM = 0.14
_SMALLEST_UM2, _LEAST_STAIN_UM2 = 7.5, 5.0
_WAIST_UM, _UM_PER_STAIN = 0.125, 0.625
_RIM_SHARE = 0.8
_STEPS_A_WAIST = 4


def segment(amounts: np.ndarray, is_ink: np.ndarray, microns_per_pixel: float) -> np.ndarray:
    """Labels from 1, and 0 for the background, given the (2, height, width) amounts of haematoxylin and eosin."""
    stain = cv2.bilateralFilter(amounts[0] + _EOSIN_SHARE * amounts[1], 5, _NOISE_STAIN, 2)
    stain = cv2.GaussianBlur(stain, (0, 0), _SMOOTHING_UM / microns_per_pixel)
    levels = np.pad(np.clip((stain - _LOWEST_THRESHOLD) / _THRESHOLD_STEP, 0, 255).astype(np.uint8), 1)
    width, pixel_um2 = levels.shape[1], microns_per_pixel**2
    mask = best_regions(
        levels.ravel(),
        np.pad(stain, 1, "edge").ravel(),
        width,
        _SMALLEST_UM2 / pixel_um2,
        LARGEST_NUCLEUS_UM2 / pixel_um2,
        _FAINTEST_EDGE_PER_UM * microns_per_pixel,
    ).reshape(levels.shape)
    # Open chromatin leaves holes.
    cv2.drawContours(mask, cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, [1], cv2.FILLED)

    stain = np.pad(stain, 1)
    labels = _split(mask, stain, microns_per_pixel)
    means = np.bincount(labels, stain.ravel()) / np.maximum(np.bincount(labels), 1)
    # A crowded nucleus stands apart only at a high threshold, which cuts off its rim.
    labels = grown(labels, stain.ravel(), width, _RIM_SHARE * means)
    areas = np.bincount(labels) * pixel_um2
    is_nucleus = (areas >= _SMALLEST_UM2) & (areas * means >= _LEAST_STAIN_UM2)
    is_nucleus &= np.bincount(labels[np.pad(is_ink, 1).ravel()], minlength=len(areas)) * pixel_um2 < areas / 2
    is_nucleus[0] = False
    return np.asarray((np.cumsum(is_nucleus) * is_nucleus).astype(np.int32)[labels].reshape(mask.shape)[1:-1, 1:-1])


def _split(mask: np.ndarray, stain: np.ndarray, microns_per_pixel: float) -> np.ndarray:
    """Part touching nuclei where a region narrows or pales. The labels are flat."""
    inside_um = cv2.GaussianBlur(cv2.distanceTransform(mask, cv2.DIST_L2, 5), (0, 0), 1) * microns_per_pixel
    relief = np.clip((inside_um + _UM_PER_STAIN * stain) * (_STEPS_A_WAIST / _WAIST_UM), 1, 255).astype(np.uint8)
    return np.asarray(basins((relief * mask).ravel(), mask.shape[1], _STEPS_A_WAIST))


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
