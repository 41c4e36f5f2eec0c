"""The five lobes, labelled 1 to 5 in the order of `anatomy.LOBES`: a user's own, and the checks that all must pass."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import SimpleITK as sitk

from models_ml.extractors.lung.anatomy import LOBES
from models_ml.extractors.lung.chest import Chest
from models_ml.extractors.scans.grid import on_grid_of
from warehouse.config.lung import LobeLabels
from warehouse.errors import StudyError, listing

_SMALLEST_ML, _LARGEST_CUT_MM2 = 5, 5000
_LEFT, _FRONT, _UP, _UP_AND_FRONT = (1, 0, 0), (0, -1, 0), (0, 0, 1), (0, -1, 1)
_ORDER = (
    ("left_upper", _UP_AND_FRONT, "above and in front of", "left_lower"),
    ("right_upper", _UP_AND_FRONT, "above and in front of", "right_lower"),
    ("right_upper", _UP, "above", "right_middle"),
    ("right_middle", _FRONT, "in front of", "right_lower"),
)


@dataclass(frozen=True)
class Lobes:
    mask: sitk.Image
    centres: np.ndarray
    boxes: np.ndarray
    """Each lobe's lowest and highest corner."""
    volumes_ml: np.ndarray

    @classmethod
    def checked(cls, mask: sitk.Image, chest: Chest, carina: np.ndarray, source: str, advice: str) -> Self:
        """`source` and `advice` word the refusal of lobes that contradict the anatomy."""
        labels = chest.grid.labels(mask)
        voxels = [chest.grid.points(np.argwhere(labels == label)) for label in range(1, len(LOBES) + 1)]
        volumes_ml = np.array([len(each) for each in voxels]) * chest.grid.voxel_ml
        if missing := [lobe for lobe, volume in zip(LOBES, volumes_ml, strict=True) if volume < _SMALLEST_ML]:
            raise StudyError(f"{source} has no {' or '.join(map(_spoken, missing))}. {advice}")
        centres = np.array([each.mean(axis=0) for each in voxels])
        sides = np.count_nonzero(labels[:, [0, -1]]) + np.count_nonzero(labels[:, :, [0, -1]])
        if sides * chest.grid.step_mm[0] ** 2 > _LARGEST_CUT_MM2:
            raise StudyError("the lungs run out of the side of the scan. It has to show the whole width of both.")
        if problem := _contradiction(dict(zip(LOBES, centres, strict=True)), carina):
            raise StudyError(f"in {source}, {problem}. {advice}")
        if (share := (chest.hounsfield[labels > 0] < -300).mean()) < 0.5:
            raise StudyError(f"only {share:.0%} of {source} lies on the scan's lungs. {advice}")
        return cls(mask, centres, np.array([[each.min(axis=0), each.max(axis=0)] for each in voxels]), volumes_ml)


def _spoken(lobe: str) -> str:
    return f"{lobe.replace('_', ' ')} lobe"


def _contradiction(centres: dict[str, np.ndarray], carina: np.ndarray) -> str | None:
    for lobe, centre in centres.items():
        side = "left" if (centre - carina) @ _LEFT > 0 else "right"
        if not lobe.startswith(side):
            return f"the {_spoken(lobe)} is on the patient's {side}"
    for lobe, direction, relation, other in _ORDER:
        if (centres[lobe] - centres[other]) @ direction <= 0:
            return f"the {_spoken(lobe)} is not {relation} the {_spoken(other)}"
    return None


def own_lobes(mask: sitk.Image, labels: LobeLabels, chest: Chest, carina: np.ndarray) -> Lobes:
    """From a user's mask, in which any other label is ignored."""
    theirs = sitk.GetArrayViewFromImage(mask)
    ours = np.zeros(theirs.shape, np.uint8)
    for label, lobe in enumerate(LOBES, 1):
        ours[theirs == getattr(labels, lobe)] = label
    held = np.setdiff1d(theirs[::2, ::2, ::2], [0])
    advice = f"It holds the labels {listing(held, most=12)}: say which is which lobe under `lobe_labels`."
    return Lobes.checked(
        on_grid_of(mask, ours), chest, carina, "the lobe mask", advice if len(held) else "It is empty."
    )
