"""Structure-preserving colour normalisation (Vahadane et al., IEEE TMI 2016).

A pixel's optical density is `amounts @ colours`, with two non-negative unit colours and sparse non-negative amounts.
A slide keeps its amounts, which hold its structure, scaled to the reference's range, and takes the reference's colours.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from models_ml.extractors.nuclei.thresholds import compiled

# Haematoxylin and eosin as Ruifrok and Johnston measured them. The reference is a constant, not a slide of the
# cohort, so that no patient's features depend on another's.
REFERENCE_COLOURS = np.array([[0.650, 0.704, 0.286], [0.072, 0.990, 0.105]])
REFERENCE_AMOUNTS = np.array([2.0, 1.0])

_DENSITY = -np.log(np.maximum(np.arange(256), 1) / 255).astype(np.float32)
_PALEST_STAIN = 0.15
# Both stains absorb a little under half as much blue as green, and differ in red. Left to explain departures from that
# as well, a fit can settle on a bluish and a brownish purple. So this tint is fitted last.
_TINT = np.array([0, -5, 12]) / 13
_SPARSITY = 0.01  # Of the mean density, so that a pale slide and a dark one give the same colours.
_ROUNDS = 20
_MOST_PIXELS, FEWEST_PIXELS = 20_000, 200


def density(rgb: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.LUT(rgb, _DENSITY))


def is_stained(rgb: np.ndarray) -> np.ndarray:
    """Both stains absorb green most. Glass, shadows and black, green or blue ink do not."""
    red, green, blue = np.moveaxis(density(rgb), -1, 0)
    return np.asarray((green > _PALEST_STAIN) & (green > 1.1 * blue) & (green > 0.75 * red))


def is_green_ink(rgb: np.ndarray) -> np.ndarray:
    """Margins are inked in green, which unmixes as haematoxylin, though that lets far more blue through than green."""
    red, green, blue = cv2.split(rgb)
    return np.asarray((green > red) & (cv2.subtract(blue, green) < 16))


@dataclass(frozen=True)
class Stains:
    colours: np.ndarray
    """(2, 3): haematoxylin, then eosin."""
    tops: np.ndarray
    """The 99th percentile of each one's amount."""

    @classmethod
    def fit(cls, pixels: np.ndarray) -> Self:
        """By sparse non-negative matrix factorisation of (n, 3) stained pixels."""
        densities = _DENSITY[pixels[:: -(-len(pixels) // _MOST_PIXELS)]].astype(float)
        tints, penalty = densities @ _TINT, _SPARSITY * np.linalg.norm(densities, axis=1).mean()
        untinted = densities - np.outer(tints, _TINT)
        # From the nearly purest pixels, since colours that start outside the data close in on it very slowly.
        by_red = np.argsort(untinted[:, 0] / untinted.sum(axis=1))
        colours = _unit(untinted[by_red[[-1 - len(by_red) // 100, len(by_red) // 100]]])
        for _ in range(_ROUNDS):
            amounts = _sparse_amounts(untinted, colours, penalty)
            gram, pull = amounts @ amounts.T, amounts @ untinted
            for own, other in ((0, 1), (1, 0)):
                colour = np.maximum(pull[own] - gram[own, other] * colours[other], 0)
                colours[own] = _unit(colour) if colour.any() else colours[own]
        own_tints = np.linalg.lstsq(_sparse_amounts(untinted, colours, 0.0).T, tints)[0]
        colours = _unit(np.maximum(colours + np.outer(own_tints, _TINT), 0))
        colours = colours[np.argsort(-colours[:, 0])]
        tops = np.percentile(_sparse_amounts(densities, colours, 0.0), 99, axis=1)
        return cls(colours, np.maximum(tops, _PALEST_STAIN))

    def amounts(self, rgb: np.ndarray) -> np.ndarray:
        """(2, height, width): each stain's amount, as a share of the slide's top."""
        amounts = _sparse_amounts(density(rgb).reshape(-1, 3), self.colours, 0.0)
        amounts /= self.tops.astype(np.float32)[:, None]
        return amounts.reshape(2, *rgb.shape[:2])


def reference_rgb(amounts: np.ndarray) -> np.ndarray:
    """(3, n), from 0 to 255: the normalised colours of (2, n) amounts."""
    return np.asarray(255 * np.exp(-(REFERENCE_COLOURS.T * REFERENCE_AMOUNTS) @ amounts))


def _unit(colours: np.ndarray) -> np.ndarray:
    return np.asarray(colours / np.linalg.norm(colours, axis=-1, keepdims=True))


@compiled
def _sparse_amounts(densities: np.ndarray, colours: np.ndarray, penalty: float) -> np.ndarray:
    """(2, n) of (n, 3): the exact non-negative lasso, which for two unit colours is both or the better one alone."""
    (red, green, blue), (other_red, other_green, other_blue) = colours
    overlap = min(red * other_red + green * other_green + blue * other_blue, 0.999)
    scale = 1 / (1 - overlap**2)
    amounts, flat = np.empty((2, len(densities)), densities.dtype), densities.ravel()
    for pixel in range(len(densities)):
        r, g, b = flat[3 * pixel], flat[3 * pixel + 1], flat[3 * pixel + 2]
        first = red * r + green * g + blue * b - penalty
        second = other_red * r + other_green * g + other_blue * b - penalty
        amounts[0, pixel] = max(min((first - overlap * second) * scale, first), 0.0)
        amounts[1, pixel] = max(min((second - overlap * first) * scale, second), 0.0)
    return amounts
