"""A simulated chest CT, small and coarse: a body, two lungs of five lobes, the bronchial tree and one tumour.

Places are (x, y, z) in millimetres from the carina, growing to the patient's left, back and head.
"""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from models_ml.extractors.lung.anatomy import LOBES

Place = tuple[float, float, float]

CARINA: Place = (0, 0, 0)
LEFT_FORK: Place = (40, 3, -30)
RIGHT_FORK: Place = (-19, 0, -19)
_LOWER_RIGHT_FORK: Place = (-32, 3, -45)
_AIRWAY = (  # From, to and radius.
    ((0, -12, 110), CARINA, 9),
    (CARINA, LEFT_FORK, 6.5),
    (CARINA, RIGHT_FORK, 7),
    (LEFT_FORK, (62, -8, -12), 4.5),
    (LEFT_FORK, (54, 18, -62), 4.5),
    (RIGHT_FORK, (-50, -3, -6), 4.5),
    (RIGHT_FORK, _LOWER_RIGHT_FORK, 5.5),
    (_LOWER_RIGHT_FORK, (-50, -22, -56), 4),
    (_LOWER_RIGHT_FORK, (-46, 20, -72), 4.5),
)
_TUMOUR_SITES = dict(
    zip(LOBES, [(68, -20, 14), (76, 30, -80), (-64, -8, 24), (-76, -32, -60), (-76, 30, -80)], strict=True)
)
_LOW, _HIGH = (-144, -99, -135), (144, 99, 96)
_AIR, _LUNG, _TISSUE, _BONE = -1000, -840, 40, 500
_NOISE_STEP_HU = 12


def simulated_chest(
    rng: np.random.Generator,
    lobe: str = "right_upper",
    radius_mm: float = 12,
    texture_hu: float = 30,
    tumour_hu: float = 20,
    spacing_mm: float = 3,
    size: float | None = None,
) -> tuple[sitk.Image, sitk.Image, sitk.Image]:
    """The scan, the tumour's mask, and the lobes labelled 1 to 5 in the order of `LOBES`.

    The tumour is a ball in `lobe`, which it outgrows beyond a radius of about 20 mm. Its values have the mean
    `tumour_hu` and the deviation `texture_hu`. `size` scales the patient; left out, it is drawn from 0.92 to 1.02.
    """
    size = size or rng.uniform(0.92, 1.02)
    axes = [
        np.arange(low, high + 1, spacing_mm, dtype=np.float32) / size for low, high in zip(_LOW, _HIGH, strict=True)
    ]
    z, y, x = np.meshgrid(*axes[::-1], indexing="ij", sparse=True)
    lobes = _lobes(x, y, z)
    body = np.broadcast_to((x / 138) ** 4 + (y / 92) ** 4 < 1, lobes.shape)
    scan = np.where(body, _TISSUE, _AIR).astype(np.float32)
    scan[np.broadcast_to(x**2 + (y - 58) ** 2 < 16**2, scan.shape)] = _BONE
    scan[lobes > 0] = _LUNG + rng.normal(0, 15)
    scan[(lobes > 0) & (rng.random(scan.shape, np.float32) < 0.01)] = -550  # Vessels.

    beyond_lumen = _beyond_airway(x, y, z) * size
    is_airway = beyond_lumen < 1.5 * max(spacing_mm, 2)
    lobes[is_airway] = 0
    scan[is_airway] = np.interp(beyond_lumen[is_airway] / spacing_mm, (-0.3, 0.7), (_AIR, _TISSUE))
    # Noise in a few steps compresses well.
    scan[body] = _NOISE_STEP_HU * np.rint(scan[body] / _NOISE_STEP_HU + rng.normal(0, 0.6, body.sum()))

    site = _TUMOUR_SITES[lobe] + rng.uniform(-3, 3, 3)
    tumour = ((x - site[0]) ** 2 + (y - site[1]) ** 2 + (z - site[2]) ** 2 <= (radius_mm / size) ** 2) & ~is_airway
    for box in ndimage.find_objects(tumour.astype(np.uint8)):
        texture = ndimage.gaussian_filter(rng.normal(size=tumour[box].shape), 2 / spacing_mm)[tumour[box]]
        scan[tumour] = tumour_hu + texture_hu * (texture - texture.mean()) / (texture.std() or 1)
    return (
        _image(scan.astype(np.int16), spacing_mm),
        _image(tumour.astype(np.uint8), spacing_mm),
        _image(lobes, spacing_mm),
    )


def _lobes(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Each lung is a dome, less the heart and the diaphragm."""
    lungs = ((np.abs(x) - 68) / 52) ** 2 + (y / 72) ** 2 + (np.maximum(z + 50, 0) / 125) ** 3 < 1
    lungs &= ((x - 12) / 48) ** 2 + ((y + 30) / 42) ** 2 + ((z + 85) / 48) ** 2 > 1
    lungs &= z > -108 - ((np.abs(x) - 60) ** 2 + y**2) / 250
    is_lower = z + 42 < 1.1 * y
    labels = np.where(x > 0, np.where(is_lower, 2, 1), np.where(is_lower, 5, np.where(z < -32, 4, 3)))
    return (lungs * labels).astype(np.uint8)


def _beyond_airway(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The distance outside the nearest tube."""
    distance = np.full((z.size, y.size, x.size), np.inf, np.float32)
    near = np.nonzero((np.abs(x) < 80) & (np.abs(y) < 40) & (z > -90))
    points = np.column_stack([axis.ravel()[index] for axis, index in zip((x, y, z), near[::-1], strict=True)])
    for start, end, radius in _AIRWAY:
        offset, direction = points - start, np.subtract(end, start)
        along = (offset @ direction / (direction @ direction)).clip(0, 1)
        distance[near] = np.minimum(
            distance[near], np.linalg.norm(offset - along[:, None] * direction, axis=1) - radius
        )
    return distance


def _image(values: np.ndarray, spacing_mm: float) -> sitk.Image:
    image = sitk.GetImageFromArray(values)
    image.SetSpacing((spacing_mm,) * 3)
    image.SetOrigin(_LOW)
    return image
