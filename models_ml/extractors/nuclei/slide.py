"""A slide or a plain picture, read window by window at a chosen scale."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import openslide
from PIL import Image, ImageOps

from warehouse.config.tissue import SLIDE_MICRONS_PER_PIXEL
from warehouse.errors import StudyError

MAX_PLAIN_PIXELS = 250_000_000
BLOCK = 64

Image.MAX_IMAGE_PIXELS = None  # `open_picture` has a limit of its own, with a message that says what to do.


class UnknownPixelSize(StudyError):
    pass


@dataclass(frozen=True)
class Slide:
    source: openslide.AbstractSlide
    microns_per_pixel: float

    @property
    def size_um(self) -> np.ndarray:
        return np.array(self.source.dimensions) * self.microns_per_pixel

    @property
    def scan_corner(self) -> tuple[float, float]:
        """Where the scanned part starts, in pixels. It is not the corner in MIRAX and Leica files."""
        x, y = (float(self.source.properties.get(f"openslide.bounds-{axis}", 0)) for axis in "xy")
        return x, y


class View:
    """A slide at nearly `microns_per_pixel`, cut into blocks of 64 pixels.

    A block is a whole number of the file's pixels, so that overlapping windows agree in every pixel.
    """

    def __init__(self, slide: Slide, microns_per_pixel: float) -> None:
        self._source = slide.source
        self._level = slide.source.get_best_level_for_downsample(1.1 * microns_per_pixel / slide.microns_per_pixel)
        self._downsample = slide.source.level_downsamples[self._level]
        level_microns = slide.microns_per_pixel * self._downsample
        shrink = microns_per_pixel / level_microns
        # 20x and 40x scans are within a few percent of a whole factor, which is quicker and blurs less.
        self._step = round(BLOCK * (round(shrink) if abs(round(shrink) / shrink - 1) < 0.05 else shrink))
        self.block_um: float = self._step * level_microns
        self.microns_per_pixel = self.block_um / BLOCK
        self.width, self.height = (round(length / self.microns_per_pixel) for length in slide.size_um)
        self.columns, self.rows = (math.ceil(length / self.block_um) for length in slide.size_um)

    def read(self, column: int, row: int, blocks: int) -> np.ndarray:
        """RGB of a square of blocks. What was not scanned is white."""
        x, y = (round(place * self._step * self._downsample) for place in (column, row))
        rgba = np.asarray(self._source.read_region((x, y), self._level, (blocks * self._step,) * 2))
        rgb = cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB)
        if (alpha := cv2.extractChannel(rgba, 3)).min() < 255:
            rgb[alpha < 255] = 255
        method = cv2.INTER_AREA if self._step >= BLOCK else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(rgb, (blocks * BLOCK,) * 2, interpolation=method))


@contextmanager
def open_slide(path: Path, stated_microns: float | None) -> Iterator[Slide]:
    """`stated_microns` is the pixel size of a file that records none."""
    try:
        source, recorded = _open(path)
        with closing(source):
            yield Slide(source, _pixel_size(recorded, stated_microns))
    except (openslide.OpenSlideError, OSError, SyntaxError) as error:  # The last is Pillow's, for a broken PNG.
        raise StudyError(f"it is damaged, or in a format that OpenSlide and Pillow do not read ({error}).") from None


def open_picture(path: Path) -> Image.Image:
    with Image.open(path) as picture:
        if picture.width * picture.height > MAX_PLAIN_PIXELS:
            raise StudyError(
                f"{path.name} has {picture.width:,} x {picture.height:,} pixels and no tiles, so it would have to be "
                f"read whole. The limit for that is {MAX_PLAIN_PIXELS:,} pixels. Save a smaller mask, or the slide as "
                "a tiled TIFF."
            )
        return ImageOps.exif_transpose(picture)


def _open(path: Path) -> tuple[openslide.AbstractSlide, list[float]]:
    if openslide.OpenSlide.detect_format(path):
        slide = openslide.OpenSlide(path)
        return slide, [float(slide.properties.get(f"openslide.mpp-{axis}", 0)) for axis in "xy"]
    picture = open_picture(path)
    if picture.mode not in ("RGB", "RGBA", "P"):
        raise StudyError(f"it is not an RGB picture (its mode is {picture.mode}).")
    recorded = [25_400 / float(dots) if dots else 0 for dots in picture.info.get("dpi", (0, 0))]
    return openslide.ImageSlide(picture.convert("RGBA") if picture.mode == "P" else picture), recorded


def _pixel_size(recorded: list[float], stated: float | None) -> float:
    low, high = SLIDE_MICRONS_PER_PIXEL
    # Programs that know nothing of microscopes write a screen's or a printer's resolution: 10 µm or more.
    if not 0 < recorded[0] < 10:
        if stated is None:
            raise UnknownPixelSize(
                "it does not record its pixel size. State `microns_per_pixel` under `slides` in study.yml (the "
                "scan's properties show it). Every feature depends on it, so it is never guessed."
            )
        return stated
    if not math.isclose(*recorded, rel_tol=0.02):
        raise StudyError(f"its pixels are not square ({recorded[0]:.4g} by {recorded[1]:.4g} µm).")
    if not low <= recorded[0] <= high:
        raise StudyError(f"its pixels are {recorded[0]:.3g} µm wide. Nuclei are measured at {low} to {high} µm.")
    if stated and not math.isclose(stated, recorded[0], rel_tol=0.05):
        raise StudyError(
            f"it records pixels of {recorded[0]:.4g} µm, but study.yml states {stated:g}. Give the slides that record "
            "their own size an entry without `microns_per_pixel`."
        )
    return recorded[0]
