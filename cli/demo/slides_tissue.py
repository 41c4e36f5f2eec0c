"""A simulated H&E slide: a round piece of tissue with a tumour in it."""

from typing import Any

import cv2
import numpy as np

from models_ml.extractors.nuclei.stains import REFERENCE_COLOURS

SIDE_UM = 280
_TISSUE_UM, _TUMOUR_UM, _SPACING_UM = 134, 108, 13
_SUBPIXEL_BITS = 4


def draw_slide(rng: np.random.Generator, microns_per_pixel: float, size: float, spindles: float) -> np.ndarray:
    """RGB. `size` scales the tumour's nuclei, and `spindles` is the share of them that are long and thin."""
    side = round(SIDE_UM / microns_per_pixel)
    steps = np.arange(_SPACING_UM / 2, SIDE_UM, _SPACING_UM)
    centres = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + rng.normal(0, 1.7, (len(steps) ** 2, 2))
    reach = np.hypot(*(centres - SIDE_UM / 2).T)
    is_tumour = reach < _TUMOUR_UM
    present = (reach < _TISSUE_UM - 6) & (rng.random(len(centres)) < np.where(is_tumour, 0.9, 0.4))

    haematoxylin = np.full((side, side), 0.1, np.float32)
    scale = 2**_SUBPIXEL_BITS / microns_per_pixel
    for centre, in_tumour in zip(centres[present], is_tumour[present], strict=True):
        radius = 3.2 * (size if in_tumour else 0.8) * rng.lognormal(0, 0.12)
        ratio = rng.uniform(2.3, 3.2) if not in_tumour or rng.random() < spindles else rng.uniform(1, 1.5)
        axes = radius * np.array([ratio**0.5, ratio**-0.5])
        place, lengths = ((each * scale).astype(int).tolist() for each in (centre, axes))
        darkness = [rng.uniform(0.9, 1.5)]
        cv2.ellipse(
            haematoxylin, place, lengths, rng.uniform(0, 180), 0, 360, darkness, cv2.FILLED, shift=_SUBPIXEL_BITS
        )

    def texture(grain_um: float) -> np.ndarray:
        coarse = rng.normal(size=(round(SIDE_UM / grain_um),) * 2)
        return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))

    amounts = np.dstack([haematoxylin * (1 + 0.1 * texture(1.5)), 0.55 + 0.1 * texture(7) + 0.05 * texture(2)])
    amounts *= (np.hypot(*(np.indices((side, side)) * microns_per_pixel - SIDE_UM / 2)) < _TISSUE_UM)[..., None]
    amounts = cv2.GaussianBlur(amounts, (0, 0), 0.4 / microns_per_pixel)
    # Each laboratory's stains have their own strength and hue.
    colours = REFERENCE_COLOURS * rng.uniform(0.9, 1.1, (2, 3)) * rng.uniform(0.75, 1.25, (2, 1))
    return np.asarray(250 * np.exp(-amounts.clip(0) @ colours), np.uint8)


def tumour_outline(microns_per_pixel: float) -> dict[str, Any]:
    """As QuPath exports it."""
    angles = np.linspace(0, 2 * np.pi, 49) % (2 * np.pi)
    ring = (SIDE_UM / 2 + _TUMOUR_UM * np.column_stack([np.cos(angles), np.sin(angles)])) / microns_per_pixel
    feature = {
        "type": "Feature",
        "geometry": {"type": "Polygon", "coordinates": [ring.round(1).tolist()]},
        "properties": {"objectType": "annotation", "classification": {"name": "Tumor"}},
    }
    return {"type": "FeatureCollection", "features": [feature]}
