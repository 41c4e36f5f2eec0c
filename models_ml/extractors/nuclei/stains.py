"""Structure-preserving colour normalisation (Vahadane et al., IEEE TMI 2016).

A pixel's optical density is `amounts @ colours`, with two non-negative unit colours and sparse non-negative amounts.
A slide keeps its amounts, which hold its structure, scaled to the reference's range, and takes the reference's colours.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

# Haematoxylin and eosin as Ruifrok and Johnston measured them. The reference is a constant, not a slide of the
# cohort, so that no patient's features depend on another's.
REFERENCE_COLOURS = np.array([[0.650, 0.704, 0.286], [0.072, 0.990, 0.105]])
REFERENCE_AMOUNTS = np.array([2.0, 1.0])

_DENSITY = -np.log(np.maximum(np.arange(256), 1) / 255).astype(np.float32)
_PALEST_STAIN = 0.15
_SPARSITY = 0.02
_ROUNDS = 40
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
        densities = _DENSITY[pixels[:: -(-len(pixels) // _MOST_PIXELS)]].T.astype(float, order="C")
        colours = REFERENCE_COLOURS.copy()
        for _ in range(_ROUNDS):
            amounts = _sparse_amounts(densities, colours, _SPARSITY)
            gram, pull = amounts @ amounts.T, amounts @ densities.T
            for own, other in ((0, 1), (1, 0)):
                colour = np.maximum(pull[own] - gram[own, other] * colours[other], 0)
                colours[own] = colour / np.linalg.norm(colour) if colour.any() else colours[own]
        colours = colours[np.argsort(-colours[:, 0])]
        tops = np.percentile(_sparse_amounts(densities, colours, 0), 99, axis=1)
        return cls(colours, np.maximum(tops, _PALEST_STAIN))

    def amounts(self, rgb: np.ndarray) -> np.ndarray:
        """(2, height, width): each stain's amount, as a share of the slide's top."""
        amounts = _sparse_amounts(density(rgb).reshape(-1, 3).T, self.colours.astype(np.float32), 0)
        amounts /= self.tops.astype(np.float32)[:, None]
        return amounts.reshape(2, *rgb.shape[:2])


def reference_rgb(amounts: np.ndarray) -> np.ndarray:
    """(3, n), from 0 to 255: the normalised colours of (2, n) amounts."""
    return np.asarray(255 * np.exp(-(REFERENCE_COLOURS.T * REFERENCE_AMOUNTS) @ amounts))


def _sparse_amounts(densities: np.ndarray, colours: np.ndarray, penalty: float) -> np.ndarray:
    """(2, n): the exact non-negative lasso, which for two unit colours is both of them or the better one alone."""
    overlap = min(float(colours[0] @ colours[1]), 0.999)
    alone = colours @ densities - penalty
    both = (alone - overlap * alone[::-1]) / (1 - overlap**2)
    return np.asarray(np.maximum(np.minimum(both, alone), 0))
