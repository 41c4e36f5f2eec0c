"""Boxes of voxels along the patient's axes, on which a scan of any orientation is sampled.

A point is (x, y, z) in millimetres, growing to the patient's left, back and head. An array is indexed (z, y, x).
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

AIR_HU = -1000


@dataclass(frozen=True)
class Grid:
    first: np.ndarray
    """The centre of the first voxel."""
    step_mm: np.ndarray
    size: np.ndarray

    @classmethod
    def between(cls, low: np.ndarray, high: np.ndarray, step_mm: ArrayLike) -> Self:
        steps = np.ones(3) * np.asarray(step_mm)
        return cls(low, steps, ((high - low) / steps + 1e-6).astype(int) + 1)

    @classmethod
    def over(cls, image: sitk.Image, step_mm: ArrayLike) -> Self:
        ends = itertools.product(*((0, length - 1) for length in image.GetSize()))
        corners = np.array([image.TransformIndexToPhysicalPoint(end) for end in ends])
        return cls.between(corners.min(axis=0), corners.max(axis=0), step_mm)

    @classmethod
    def cube(cls, centre: np.ndarray, side_mm: float, voxels: int) -> Self:
        step = side_mm / voxels
        return cls(centre - (side_mm - step) / 2, np.full(3, step), np.full(3, voxels))

    @property
    def last(self) -> np.ndarray:
        return self.first + (self.size - 1) * self.step_mm

    @property
    def voxel_ml(self) -> float:
        return float(self.step_mm.prod()) / 1000

    def points(self, indices: ArrayLike) -> np.ndarray:
        return self.first + np.asarray(indices)[..., ::-1] * self.step_mm

    def indices(self, points: np.ndarray) -> np.ndarray:
        """Of the nearest voxels."""
        return np.rint((points - self.first) / self.step_mm).astype(int).clip(0, self.size - 1)[..., ::-1]

    def hounsfield(self, scan: sitk.Image, beyond_scan: int = AIR_HU) -> np.ndarray:
        """Interpolated linearly."""
        return self._sample(scan, sitk.sitkLinear, beyond_scan, sitk.sitkFloat32)

    def labels(self, mask: sitk.Image) -> np.ndarray:
        return self._sample(mask, sitk.sitkNearestNeighbor, 0, mask.GetPixelID())

    def image(self, labels: np.ndarray) -> sitk.Image:
        image = sitk.GetImageFromArray(labels.astype(np.uint8))
        image.SetOrigin(self.first.tolist())
        image.SetSpacing(self.step_mm.tolist())
        return image

    def _sample(self, image: sitk.Image, interpolator: int, outside: int, pixel: int) -> np.ndarray:
        geometry = self.first.tolist(), self.step_mm.tolist(), np.eye(3).ravel().tolist()
        sampled = sitk.Resample(image, self.size.tolist(), sitk.Transform(), interpolator, *geometry, outside, pixel)
        return sitk.GetArrayFromImage(sampled)


def upright(image: sitk.Image) -> tuple[sitk.Image, np.ndarray]:
    """The same voxels in LPS order with the first at zero, and where that voxel really is.

    Files that differ only in the order of their axes give the same image to the last bit, and so the same graph.
    """
    turned = sitk.DICOMOrient(image, "LPS")
    origin = np.array(turned.GetOrigin())
    turned.SetOrigin((0, 0, 0))
    return turned, origin
