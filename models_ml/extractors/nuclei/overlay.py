"""A picture for checking a slide: the area that was measured, and the outlines of nuclei in three places."""

import cv2
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from models_ml.extractors.nuclei.scan import Scan
from models_ml.extractors.nuclei.slide import BLOCK

_BLOCKS, _PLACES = 4, 3
_SIDE, _GAP, _HEAD = 2 * _BLOCKS * BLOCK, 8, 32
_KEPT, _FOLD, _AREA = (0, 255, 0), (255, 0, 0), (0, 110, 255)


def draw_overlay(scan: Scan, nuclei: pd.DataFrame, max_area_um2: float) -> Image.Image:
    area = scan.area
    scale = _SIDE / max(area.mask.shape)
    size = [max(1, round(length * scale)) for length in area.mask.shape[::-1]]
    whole = cv2.resize(area.overview, size, interpolation=cv2.INTER_AREA)
    mask = cv2.resize(area.mask.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA) // 128
    whole[mask == 0] = whole[mask == 0] // 2 + 127
    cv2.drawContours(whole, cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, _AREA, 2)

    panels = [Image.fromarray(whole)]
    block_pixels = scan.view.block_um / area.microns_per_pixel * scale
    centres = nuclei[["x_um", "y_um"]].to_numpy()
    for number in range(_PLACES if len(nuclei) else 0):
        centre = centres[len(centres) * (2 * number + 1) // (2 * _PLACES)] / scan.view.block_um
        corner = (
            np.minimum(centre - _BLOCKS / 2, [scan.view.columns - _BLOCKS, scan.view.rows - _BLOCKS]).clip(0).round()
        )
        panels.append(_close_up(scan, int(corner[0]), int(corner[1]), max_area_um2))
        ImageDraw.Draw(panels[0]).rectangle([*corner * block_pixels, *(corner + _BLOCKS) * block_pixels], None, "black")
        for panel, spot in ((panels[0], tuple(corner * block_pixels + 3)), (panels[-1], (6, 4))):
            ImageDraw.Draw(panel).text(
                spot, str(number + 1), "black", font_size=18, stroke_width=2, stroke_fill="white"
            )

    page = Image.new("RGB", (2 * _SIDE + _GAP, 2 * _SIDE + _GAP + _HEAD), "white")
    for place, panel in enumerate(panels):
        page.paste(panel, (place % 2 * (_SIDE + _GAP), _HEAD + place // 2 * (_SIDE + _GAP)))
    folds = int((nuclei["area"] > max_area_um2).sum())
    key = f"Blue: the area measured. Green: {len(nuclei) - folds:,} nuclei. Red: {folds:,} dropped as folds."
    ImageDraw.Draw(page).text((6, 6), key, "black", font_size=17)
    return page


def _close_up(scan: Scan, column: int, row: int, max_area_um2: float) -> Image.Image:
    rgb, labels, nuclei = scan.window(column, row, _BLOCKS)
    picture = cv2.resize(rgb[BLOCK:-BLOCK, BLOCK:-BLOCK], (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    labels = labels[BLOCK:-BLOCK, BLOCK:-BLOCK].repeat(2, axis=0).repeat(2, axis=1)
    outlines = labels * (
        cv2.erode(labels.astype(np.float32), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) < labels
    )
    inside = scan.area.contains(*nuclei[["x_um", "y_um"]].to_numpy().T)
    is_fold = nuclei["area"].to_numpy() > max_area_um2
    for chosen, colour in ((inside & ~is_fold, _KEPT), (inside & is_fold, _FOLD)):
        picture[np.append(False, chosen)[outlines]] = colour
    return Image.fromarray(picture)
