"""Small simulated slides whose nuclei are known."""

import cv2
import numpy as np
from PIL import Image

from models_ml.extractors.nuclei.area import Area
from models_ml.extractors.nuclei.scan import Scan
from models_ml.extractors.nuclei.slide import open_slide
from models_ml.extractors.nuclei.stains import REFERENCE_COLOURS


def grid(side_um=200, step=20):
    """Nuclei as x, y and the two half axes, in µm."""
    return [(x, y, 5, 3) for x in range(step // 2, side_um, step) for y in range(step // 2, side_um, step)]


def draw(nuclei, side_um=200, microns=0.5, colours=REFERENCE_COLOURS, glass=None):
    """`glass` is a range of x without tissue."""
    y, x = (np.indices((round(side_um / microns),) * 2) + 0.5) * microns
    inside = np.zeros(x.shape, bool)
    for cx, cy, a, b in nuclei:
        near = np.s_[max(0, int((cy - b) / microns)) : int((cy + b) / microns) + 1]
        inside[near] |= np.hypot((x[near] - cx) / a, (y[near] - cy) / b) < 1
    amounts = np.dstack([1.2 * inside, 0.6 * ~inside])
    if glass:
        amounts[(x > glass[0]) & (x < glass[1])] = 0
    return (255 * np.exp(-cv2.GaussianBlur(amounts, (0, 0), 0.3 / microns) @ colours)).astype(np.uint8)


def save(path, rgb, microns=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path, **({"dpi": (25_400 / microns,) * 2} if microns else {}))
    return path


def nuclei_of(path, microns=None, regions=None, classes=(), **options):
    with open_slide(path, microns) as slide:
        found = Scan(slide, Area(slide, regions, classes)).nuclei(300, **options)
    return found.iloc[np.lexsort(found[["y_um", "x_um"]].round(3).to_numpy().T)].reset_index(drop=True)
