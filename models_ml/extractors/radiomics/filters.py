"""The resampled and filtered images, within a box.

Resampling and the filters are linear and separable, so together they are one small matrix for each axis. Keeping only
the box's rows gives what filtering the whole scan would, at the cost of the lesion's size.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from models_ml.extractors.radiomics.sampling import Axis
from warehouse.config.radiomics import Radiomics

NEGLIGIBLE = 1e-7
_COIF1 = (np.array([-3, 1, 14, 14, 5, 1]) + math.sqrt(7) * np.array([1, -1, -2, 2, 1, -1])) * math.sqrt(2) / 32
_WAVELET = {"L": _COIF1, "H": _COIF1[::-1] * [-1, 1, -1, 1, -1, 1]}
_FEWEST_FOR_GAUSSIAN = 4


def images(
    voxels: np.ndarray, axes: Sequence[Axis], box: Sequence[np.ndarray], settings: Radiomics
) -> Iterator[tuple[str, np.ndarray | None]]:
    """Each image by name, the unfiltered one first. `box` lists the new voxels of each axis. None is undefined."""
    resampling = [axis.interpolation() for axis in axes]
    yield "original", _applied(voxels, *(matrix[rows] for matrix, rows in zip(resampling, box, strict=True)))

    for sigma in settings.log_sigmas_mm if "log" in settings.filters else []:
        name = f"log-sigma-{float(sigma)}-mm-3D".replace(".", "-")
        if min(map(len, resampling)) < _FEWEST_FOR_GAUSSIAN:
            yield name, None
            continue
        z, y, x = (
            [_gaussian(matrix, axis.new_mm, sigma, order)[rows] for order in (0, 2)]
            for matrix, axis, rows in zip(resampling, axes, box, strict=True)
        )
        terms = ((z[1], y[0], x[0]), (z[0], y[1], x[0]), (z[0], y[0], x[1]))
        yield name, sum((_applied(voxels, *term) for term in terms), start=np.zeros(()))

    if "wavelet" in settings.filters:
        bands = [
            {band: ndimage.convolve1d(matrix, taps, axis=0, mode="mirror")[rows] for band, taps in _WAVELET.items()}
            for matrix, rows in zip(resampling, box, strict=True)
        ]
        for on_x, on_y, on_z in itertools.product(_WAVELET, repeat=3):
            yield f"wavelet-{on_x}{on_y}{on_z}", _applied(voxels, bands[0][on_z], bands[1][on_y], bands[2][on_x])


def _gaussian(matrix: np.ndarray, spacing_mm: float, sigma_mm: float, order: int) -> np.ndarray:
    """ITK's recursive Gaussian, or sigma squared times its second derivative, down each column."""
    image = sitk.GetImageFromArray(matrix)
    smoothed = sitk.RecursiveGaussian(image, sigma_mm / spacing_mm, normalizeAcrossScale=True, order=order, direction=1)
    weights = sitk.GetArrayFromImage(smoothed).astype(float)
    # ITK rounds them to single precision. With exact sums, even tissue stays even.
    weights[np.arange(len(weights)), np.abs(weights).argmax(axis=1)] += (order == 0) - weights.sum(axis=1)
    return weights


def _applied(voxels: np.ndarray, *matrices: np.ndarray) -> np.ndarray:
    (z, on_z), (y, on_y), (x, on_x) = map(_trimmed, matrices)
    planes = np.empty((on_z.shape[1], len(on_y), len(on_x)))
    for plane, source in zip(planes, voxels[z, y, x], strict=True):
        np.matmul(on_y @ np.ascontiguousarray(source, float), on_x.T, out=plane)
    return np.tensordot(on_z, planes, 1)


def _trimmed(matrix: np.ndarray) -> tuple[slice, np.ndarray]:
    """The columns that matter. The outermost take the weight of the rest, so that even tissue stays exactly even."""
    weight = np.abs(matrix).max(axis=0)
    used = np.flatnonzero(weight >= NEGLIGIBLE * weight.max())
    kept = matrix[:, used[0] : used[-1] + 1].copy()
    kept[:, 0] += matrix[:, : used[0]].sum(axis=1)
    kept[:, -1] += matrix[:, used[-1] + 1 :].sum(axis=1)
    kept[np.abs(kept) < 1e-30] = 0  # Products of such numbers are subnormal, which is slow.
    return slice(used[0], used[-1] + 1), kept
