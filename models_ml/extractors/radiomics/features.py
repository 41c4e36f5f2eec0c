"""A scan and a mask to named features."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from models_ml.extractors.radiomics.filters import images
from models_ml.extractors.radiomics.formulas import first_order
from models_ml.extractors.radiomics.sampling import Axis, bounds, upright
from models_ml.extractors.radiomics.shape import shape_features
from models_ml.extractors.radiomics.texture import Region
from warehouse.config.radiomics import Radiomics
from warehouse.errors import StudyError

MOST_BOX_VOXELS = 20_000_000
MOST_LEVELS = 2048
# Arithmetic leaves even tissue a hair above or below a bin's edge, which would look like texture.
DECIMALS = 8


def radiomic_features(scan: sitk.Image, mask: sitk.Image, settings: Radiomics) -> dict[str, float]:
    """`mask` is on the scan's grid. The names depend on the settings alone, and what is undefined is NaN."""
    if mask.GetSize() != scan.GetSize():
        raise ValueError("The mask is not on the scan's grid.")
    voxels, old_mm = upright(scan)
    spacing = settings.resample_mm[::-1] if settings.resample_mm else old_mm
    axes = [Axis(*axis) for axis in zip(voxels.shape, old_mm, spacing, strict=True)]
    box, lesion = _lesion(upright(mask)[0], axes, settings.ring_mm)
    features = {f"original_shape_{name}": value for name, value in shape_features(lesion, spacing).items()}

    regions: dict[str, tuple[np.ndarray, Region | None]] = {}
    for image_name, image in images(voxels, axes, box, settings):
        if image is not None and not regions:
            for prefix, inside in _regions(lesion, image.round(DECIMALS), spacing, settings).items():
                regions[prefix] = inside, Region(inside[bounds(inside)]) if inside.any() else None
        for prefix, (inside, region) in regions.items():
            found = {}
            if image is not None and region is not None:
                found = _measured(image[inside].round(DECIMALS), region, math.prod(spacing), settings)
            features |= {f"{prefix}{image_name}_{name}": found.get(name, math.nan) for name in _names()}
    return {name: float(value) for name, value in features.items()}


def _lesion(mask: np.ndarray, axes: Sequence[Axis], ring_mm: float) -> tuple[list[np.ndarray], np.ndarray]:
    """The new voxels, along each axis, of a box that holds the lesion and its ring; and the lesion in it."""
    if not mask.any():
        raise StudyError("the mask is empty.")
    box = []
    for axis, used in zip(axes, bounds(mask), strict=True):
        first, stop = np.searchsorted(axis.nearest, [used.start, used.stop])
        margin = math.ceil(ring_mm / axis.new_mm)
        box.append(np.arange(max(first - margin, 0), min(stop + margin, len(axis.nearest))))
    if (size := math.prod(map(len, box))) > MOST_BOX_VOXELS:
        raise StudyError(
            f"the box around the lesion has {size:,} voxels, and the limit is {MOST_BOX_VOXELS:,}. Check that the "
            "mask holds only the lesion, or raise `resample_mm` under `radiomics` in study.yml."
        )
    lesion = mask[np.ix_(*(axis.nearest[rows] for axis, rows in zip(axes, box, strict=True)))] != 0
    if not lesion.any():
        raise StudyError("the lesion is so small that resampling loses it. Lower `resample_mm` under `radiomics`.")
    return box, np.ascontiguousarray(lesion)


def _regions(
    lesion: np.ndarray, units: np.ndarray, spacing_mm: Sequence[float], settings: Radiomics
) -> dict[str, np.ndarray]:
    """The voxels to measure, by the prefix of their features' names."""
    regions = {"": lesion & _within(units, settings.window_hu)}
    if not regions[""].any():
        raise StudyError(
            f"no voxel of the lesion, which spans {units[lesion].min():.0f} to {units[lesion].max():.0f} HU, is "
            "within `window_hu`. Widen the window under `radiomics` in study.yml, or check the mask."
        )
    if settings.ring_mm:
        near = ndimage.distance_transform_edt(~lesion, spacing_mm) <= settings.ring_mm + 1e-4
        regions["ring_"] = near & ~lesion & _within(units, settings.ring_window_hu or settings.window_hu)
    return regions


def _within(units: np.ndarray, window: tuple[float, float] | None) -> np.ndarray:
    low, high = window or (-math.inf, math.inf)
    return (units >= low) & (units <= high)


def _measured(values: np.ndarray, region: Region, voxel_mm3: float, settings: Radiomics) -> dict[str, float]:
    bins = np.floor(values / settings.bin_width)
    bins -= bins.min() - 1
    if bins.max() > MOST_LEVELS:
        raise StudyError(
            f"its values, filtered or not, span {bins.max():,.0f} bins of {settings.bin_width:g}, and the limit is "
            f"{MOST_LEVELS:,}. Under `radiomics` in study.yml, raise `bin_width`, or leave out metal with `window_hu`."
        )
    bins = bins.astype(int)
    families = {"firstorder": first_order(values, bins, voxel_mm3, settings.energy_shift_hu)} | region.textures(bins)
    return {f"{family}_{name}": value for family, found in families.items() for name, value in found.items()}


@functools.cache
def _names() -> list[str]:
    """The features of one image: those of a small cube, on which all are defined."""
    return sorted(_measured(np.arange(8.0), Region(np.ones((2, 2, 2), bool)), 1, Radiomics()))
