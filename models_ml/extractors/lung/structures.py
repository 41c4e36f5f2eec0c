"""Everything that is found in a scan before its nodes are encoded."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from models_ml.extractors.lung.airway import Airway, find_airway
from models_ml.extractors.lung.anatomy import LOBES, edges
from models_ml.extractors.lung.approximate import approximate_lobes
from models_ml.extractors.lung.chest import Chest, survey
from models_ml.extractors.lung.grid import upright
from models_ml.extractors.lung.lobes import Lobes, own_lobes
from models_ml.extractors.lung.tumour import Tumour, measure_tumour, tumour_lobes
from models_ml.extractors.lung.unet import unet_lobes
from warehouse.config.lung import Lung
from warehouse.errors import StudyError


@dataclass(frozen=True)
class Structures:
    origin: np.ndarray
    """Added to any point here, it gives the scan's own LPS coordinates."""
    chest: Chest
    airway: Airway
    lobes: Lobes
    tumour: Tumour
    edges: list[tuple[int, int]]
    is_approximate: tuple[bool, ...]
    """For each node."""

    @property
    def points(self) -> np.ndarray:
        """Of the ten nodes."""
        return np.vstack([self.airway.landmarks.points, self.lobes.centres, self.tumour.centre])


def find_structures(
    scan: sitk.Image, tumour_mask: sitk.Image, lobe_mask: sitk.Image | None, settings: Lung, lobe_weights: Path | None
) -> Structures:
    scan, origin = upright(scan)
    chest = survey(scan)
    tumour = measure_tumour(upright(tumour_mask)[0])
    airway = find_airway(chest)
    is_approximate = lobe_mask is None and settings.lobes == "approximate"
    if lobe_mask is not None:
        lobes = own_lobes(upright(lobe_mask)[0], settings.lobe_labels, chest, airway.landmarks.carina)
    elif is_approximate:
        lobes = approximate_lobes(chest, airway)
    elif lobe_weights:
        lobes = unet_lobes(chest, airway.landmarks.carina, lobe_weights)
    else:
        raise StudyError("it has no lobe mask. Give it one, or state `lobe_weights` or `lobes: approximate`.")
    joined = edges(tumour_lobes(tumour, lobes.mask, chest.grid))
    flags = (*airway.landmarks.is_approximate, *[is_approximate] * len(LOBES), False)
    return Structures(origin, chest, airway, lobes, tumour, joined, flags)
