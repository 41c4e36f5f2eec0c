"""Lobes from lungmask's pretrained U-Net."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from models_ml.extractors.lung.anatomy import LOBES
from models_ml.extractors.lung.checkpoints import kept_until_changed, loading
from models_ml.extractors.lung.chest import Chest
from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.lobes import Lobes

_MARGIN_MM = 10


@kept_until_changed
def load_unet(weights: Path) -> Any:
    with warnings.catch_warnings():  # Its import would silence every library's warnings.
        from lungmask import LMInferer
    logging.getLogger("lungmask").setLevel(logging.WARNING)
    with loading(weights, "lobe_weights", "lungmask's LTRCLobes"):
        inferer = LMInferer(modelpath=str(weights), batch_size=4, tqdm_disable=True)
        if (classes := inferer.model.last.out_channels - 1) != len(LOBES):
            raise ValueError(f"it tells {classes} parts of the lungs apart, not five lobes")
    return inferer


def unet_lobes(chest: Chest, carina: np.ndarray, weights: Path) -> Lobes:
    """The network sees whole axial slices, 2 mm apart, from above the lungs to below them."""
    step = chest.grid.step_mm[2]
    levels = np.flatnonzero(chest.air.sum(axis=(1, 2)) * step**2 > 500) * step + chest.grid.first[2]
    low, high = chest.grid.first.copy(), chest.grid.last
    low[2], high[2] = max(low[2], levels[0] - _MARGIN_MM), min(high[2], levels[-1] + _MARGIN_MM)
    pixel_mm = max(1, min(chest.scan.GetSpacing()))
    grid = Grid.between(low, high, (pixel_mm, pixel_mm, step))
    labels = load_unet(weights).apply(grid.hounsfield(chest.scan))
    advice = "Give this scan a lobe mask, or use `lobes: approximate`."
    return Lobes.checked(grid.image(labels), chest, carina, "lungmask's segmentation", advice)
