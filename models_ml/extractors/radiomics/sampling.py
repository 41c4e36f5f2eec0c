"""The grid on which a lesion is measured. Arrays are z, y, x, and run towards the patient's head, back and left."""

import math
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage


@dataclass(frozen=True)
class Axis:
    """One axis of the whole scan, before and after resampling. The two grids start at the same voxel's edge."""

    voxels: int
    old_mm: float
    new_mm: float

    @property
    def centres(self) -> np.ndarray:
        """The new voxels' centres, in old voxels from that edge."""
        # In single precision, as NIfTI stores it, so that the format of a file does not move the grid.
        ratio = float(np.float32(self.new_mm)) / float(np.float32(self.old_mm))
        return (np.arange(max(1, math.ceil(self.voxels / ratio - 0.5))) + 0.5) * ratio

    @property
    def nearest(self) -> np.ndarray:
        """The old voxel in which each new one lies."""
        return np.minimum((self.centres + 1e-9).astype(int), self.voxels - 1)

    def interpolation(self) -> np.ndarray:
        """The matrix, new by old, of cubic B-spline interpolation with mirrored ends."""
        at = self.centres - 0.5
        if np.array_equal(at, np.arange(self.voxels)):
            return np.eye(self.voxels)
        coefficients = ndimage.spline_filter1d(np.eye(self.voxels), 3, axis=0, mode="mirror")
        mirrored = np.pad(coefficients, ((3, 3), (0, 0)), "reflect")
        knots = np.floor(at).astype(int)[:, None] + np.arange(-1, 3)
        distance = np.abs(at[:, None] - knots)
        weights = ((2 - distance) ** 3 - 4 * np.maximum(1 - distance, 0) ** 3) / 6
        return np.einsum("nk,nko->no", weights, mirrored[np.minimum(knots + 3, len(mirrored) - 1)])


def upright(image: sitk.Image) -> tuple[np.ndarray, list[float]]:
    """A view of the voxels, which lives as long as the image does, with the spacing of each axis."""
    towards = sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection())[::-1]
    order = [next(axis for axis, letter in enumerate(towards) if letter in pair) for pair in ("SI", "PA", "LR")]
    voxels = np.flip(sitk.GetArrayViewFromImage(image), tuple(axis for axis in range(3) if towards[axis] in "IAR"))
    return voxels.transpose(order), [image.GetSpacing()[2 - axis] for axis in order]


def bounds(inside: np.ndarray) -> tuple[slice, ...]:
    """The smallest box around a region that is not empty."""
    shadow = inside.max(axis=0)
    used = [np.flatnonzero(line) for line in (inside.any(axis=(1, 2)), shadow.any(axis=1), shadow.any(axis=0))]
    return tuple(slice(line[0], line[-1] + 1) for line in used)
