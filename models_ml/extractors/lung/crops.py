"""The cube of Hounsfield units that stands for each node."""

import numpy as np
import SimpleITK as sitk
from skimage.transform import downscale_local_mean

from models_ml.extractors.lung.grid import AIR_HU, Grid
from models_ml.extractors.lung.landmarks import Landmarks
from models_ml.extractors.lung.lobes import Lobes
from models_ml.extractors.lung.tumour import Tumour

VOXELS = 64


def node_crops(scan: sitk.Image, landmarks: Landmarks, lobes: Lobes, tumour: Tumour) -> np.ndarray:
    """(10, z, y, x), in the order of the nodes."""
    around_landmarks = [_crop(scan, np.array([point, point])) for point in landmarks.points]
    of_lobes = [_crop(scan, box, lobes.mask, label) for label, box in enumerate(lobes.boxes, 1)]
    return np.stack([*around_landmarks, *of_lobes, _crop(scan, tumour.box)])


def _crop(scan: sitk.Image, box: np.ndarray, mask: sitk.Image | None = None, label: int = 0) -> np.ndarray:
    """In voxels of 1 mm, or larger if the box needs them. With a mask, all but the label is air."""
    centre, side_mm = box.mean(axis=0), max(VOXELS, np.ptp(box, axis=0).max())
    # A large voxel is the mean of eight samples, or it would keep all the noise of a thin slice.
    samples = 2 if side_mm / VOXELS > 1.5 * max(1, min(scan.GetSpacing())) else 1
    grid = Grid.cube(centre, side_mm, VOXELS * samples)
    hounsfield = grid.hounsfield(scan).clip(-1024, 3071)
    if mask is not None:
        hounsfield[grid.labels(mask) != label] = AIR_HU
    return np.rint(downscale_local_mean(hounsfield, samples)).astype(np.int16)
