"""A small simulated scan of one lesion in soft tissue."""

from pathlib import Path

import numpy as np
import pandas as pd
import SimpleITK as sitk
from scipy.ndimage import gaussian_filter

from warehouse.progress import progress

_SPACING_MM, _SIDE = 1.5, 36


def write_lesions(rng: np.random.Generator, folder: Path, mottles: pd.Series) -> None:
    """A patient's mottle, between 0 and 1, is how unevenly their lesion enhances."""
    for patient, mottle in progress(list(mottles.items()), "Simulating scans"):
        offsets = (np.indices((_SIDE,) * 3) - _SIDE / 2) * _SPACING_MM / rng.uniform(8, 13, (3, 1, 1, 1))
        inside = (offsets**2).sum(axis=0) < 1
        pattern = gaussian_filter(rng.normal(size=inside.shape), 1.2)
        enhancement = rng.normal(45, 8) + (8 + 30 * mottle) * pattern / pattern.std()
        voxels = 35 + inside * enhancement + rng.normal(0, rng.uniform(7, 11), inside.shape)
        for name, array in (("scans", voxels.astype(np.int16)), ("masks", inside.astype(np.uint8))):
            image = sitk.GetImageFromArray(array)
            image.SetSpacing((_SPACING_MM,) * 3)
            write_image(image, folder / name, patient)


def write_image(image: sitk.Image, folder: Path, patient: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, folder / f"{patient}.nii.gz")
