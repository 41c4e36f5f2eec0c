"""The nuclei extractor beside a plain scikit-image watershed, on MoNuSeg's tiles.

python -m benchmarks.nuclei DATA [--side 40000] [--left-out] [--altered]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import cv2
import joblib
import numpy as np
import pandas as pd
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import color, feature, filters, segmentation
from threadpoolctl import threadpool_limits

from benchmarks.segmentation_scores import scores
from models_ml.extractors.nuclei import segmentation as method
from models_ml.extractors.nuclei.area import Area
from models_ml.extractors.nuclei.scan import Scan
from models_ml.extractors.nuclei.slide import BLOCK, open_slide
from models_ml.extractors.nuclei.stains import Stains, is_green_ink, is_stained

_MICRONS, _TIFF_TILE, _TIMED_SIDE = 0.25, 256, 8192
_DRAWS, _SPREAD = 60, 1.4
_CONSTANTS = """_EOSIN_SHARE _SMOOTHING_UM _LOWEST_THRESHOLD _THRESHOLD_STEP _SURROUNDINGS_UM _SURROUNDINGS_SHARE
    _FAINTEST_EDGE_PER_UM _SMALLEST_UM2 _WAIST_UM _UM_PER_STAIN _HAEMATOXYLIN_DENSITY _EOSIN_DENSITY _LEEWAY_UM _RIM_UM
    _UNEVEN_RIM _LEAST_SCORE _PALEST_RIM _MOST_OVERLAP"""


def baseline(rgb: np.ndarray) -> np.ndarray:
    """Haematoxylin, Otsu's threshold and a watershed on the distance transform."""
    stain = filters.gaussian(color.rgb2hed(rgb)[..., 0], 1)
    mask = ndimage.binary_opening(ndimage.binary_fill_holes(stain > filters.threshold_otsu(stain)), iterations=2)
    distance = filters.gaussian(ndimage.distance_transform_edt(mask), 2)
    peaks = feature.peak_local_max(distance, min_distance=7, threshold_abs=3, exclude_border=False)
    markers = np.zeros(mask.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    labels = segmentation.watershed(-distance, markers, mask=mask)
    return labels * (np.bincount(labels.ravel()) >= 100)[labels]


def extracted(path: Path, microns_per_pixel: float, size: tuple[int, ...] | None = None) -> np.ndarray:
    """The extractor's labels, before the size filter, on the picture's own pixels or at another width and height."""
    with open_slide(path, microns_per_pixel) as slide:
        scan = Scan(slide, Area(slide, None, []))
        _, labels, nuclei = scan.window(0, 0, max(scan.view.columns, scan.view.rows))
        labels = labels * np.append(False, scan.area.contains(*nuclei[["x_um", "y_um"]].to_numpy().T))[labels]
        size = size or slide.source.dimensions
        scale = slide.size_um[0] / size[0] / scan.view.microns_per_pixel
        x, y = (BLOCK + ((np.arange(length) + 0.5) * scale).astype(int) for length in size)
    return labels[np.ix_(y, x)]


def _annotated(folder: Path) -> Iterator[tuple[Path, float, np.ndarray]]:
    for tile, microns in pd.read_csv(folder / "tiles.csv", index_col="tile")["xml_microns_per_pixel"].items():
        yield folder / f"{tile}.png", microns, np.asarray(Image.open(folder / f"{tile}_instances.png"))


def accuracy(folder: Path, *, with_baseline: bool = True) -> pd.DataFrame:
    rows = {}
    for path, microns, truth in _annotated(folder):
        found = {"ours": extracted(path, microns)}
        found |= {"baseline": baseline(np.asarray(Image.open(path)))} if with_baseline else {}
        rows[path.stem] = {
            f"{name} {score}": value
            for name, labels in found.items()
            for score, value in zip(("AJI", "F1"), scores(truth, labels), strict=True)
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def left_out(folder: Path) -> pd.DataFrame:
    """Each tile's scores under the constants, among random ones, that give the other tiles the highest index.

    The draws lie around the defaults, and the method was designed on all the tiles, so this is still no fresh test.
    """
    rng, draws = np.random.default_rng(0), []
    for _ in range(_DRAWS):
        constants = {name: getattr(method, name) * _SPREAD ** rng.uniform(-1, 1) for name in _CONSTANTS.split()}
        with mock.patch.multiple(method, **constants):
            draws.append(accuracy(folder, with_baseline=False))
    rows = [max(draws, key=lambda draw: draw["ours AJI"].drop(tile).mean()).loc[tile] for tile in draws[0].index]
    table = pd.DataFrame(rows)
    means = {
        "mean, constants chosen without the tile": table.mean(),
        "mean, any of the random constants": pd.concat(draws).mean(),
    }
    return pd.concat([table, pd.DataFrame(means).T])


def altered(folder: Path, scratch: Path) -> pd.DataFrame:
    """Mean scores, and the number and size of nuclei, under simulated changes to the scan."""
    changes: dict[str, dict[str, Any]] = {
        "unchanged": {},
        "half the stain": {"strength": 0.5},
        "blurred by 0.5 µm": {"blur_um": 0.5},
        "blurred by 1 µm": {"blur_um": 1},
        "JPEG quality 30": {"quality": 30},
        "20x": {"scale": 0.54},
        "20x, JPEG quality 70": {"scale": 0.54, "quality": 70},
    }
    rows = {
        name: np.mean([_altered_scores(*tile, scratch, **change) for tile in _annotated(folder)], axis=0)
        for name, change in changes.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["AJI", "F1", "nuclei", "area, µm²"])


def _altered_scores(
    path: Path,
    microns: float,
    truth: np.ndarray,
    scratch: Path,
    strength: float = 1,
    blur_um: float = 0,
    scale: float = 1,
    quality: int | None = None,
) -> tuple[float, ...]:
    rgb = (255 * (np.asarray(Image.open(path)) / 255) ** strength).round().astype(np.uint8)
    picture = Image.fromarray(cv2.GaussianBlur(rgb, (0, 0), blur_um / microns) if blur_um else rgb)
    picture = picture.resize([round(scale * length) for length in picture.size], Image.Resampling.LANCZOS)
    path = scratch / ("altered.jpg" if quality else "altered.bmp")
    picture.save(path, quality=quality or 100)
    labels = extracted(path, microns / scale, truth.shape[::-1])
    count = len(np.unique(labels)) - 1
    return *scores(truth, labels), count, np.count_nonzero(labels) * microns**2 / count


def write_mosaic(path: Path, pictures: list[np.ndarray], side: int) -> None:
    """A JPEG pyramid, all tissue, of the pictures' top left 768 pixels in turn."""
    with tifffile.TiffWriter(path, bigtiff=True) as tiff:
        for shrink in (1, 4, 16):
            parts = [
                cv2.resize(each[:768, :768], (768 // shrink,) * 2, interpolation=cv2.INTER_AREA) for each in pictures
            ]
            count = len(parts)
            period = np.vstack([np.hstack(parts[row:] + parts[:row]) for row in range(count)])
            period = np.pad(period, ((0, _TIFF_TILE), (0, _TIFF_TILE), (0, 0)), "wrap")
            tiff.write(
                _tiles(period, side // shrink),
                shape=(side // shrink, side // shrink, 3),
                dtype="uint8",
                tile=(_TIFF_TILE, _TIFF_TILE),
                compression="jpeg",
                compressionargs={"level": 80},
                photometric="rgb",
                subfiletype=int(shrink > 1),
                resolution=(1e4 / _MICRONS / shrink,) * 2,
                resolutionunit="centimeter",
                metadata=None,
            )


def _tiles(period: np.ndarray, side: int) -> Iterator[np.ndarray]:
    starts = np.arange(0, side, _TIFF_TILE) % (len(period) - _TIFF_TILE)
    return (period[y : y + _TIFF_TILE, x : x + _TIFF_TILE] for y in starts for x in starts)


def scan_file(path: Path) -> int:
    with open_slide(path, None) as slide:
        return len(Scan(slide, Area(slide, None, [])).nuclei(300))


def _labels(rgb: np.ndarray) -> np.ndarray:
    """The baseline's job, with the stains fitted to each picture, where a slide fits them once."""
    rgb = cv2.resize(rgb, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    sample = rgb[::4, ::4].copy()
    return method.segment(Stains.fit(sample[is_stained(sample)]).amounts(rgb), is_green_ink(rgb), 2 * _MICRONS)


def throughput(pictures: list[np.ndarray], path: Path) -> None:
    write_mosaic(path, pictures, _TIMED_SIDE)
    pixels = sum(each.size / 3e6 for each in pictures)
    with joblib.Parallel(-1) as workers, joblib.Parallel(-1, prefer="threads") as threads, threadpool_limits(1):
        workers(map(joblib.delayed(baseline), pictures[:4]))  # Starts the processes.
        jobs = {
            "baseline, one process, labels only": (pixels, lambda: list(map(baseline, pictures))),
            "baseline, a process a core": (2 * pixels, lambda: workers(map(joblib.delayed(baseline), 2 * pictures))),
            "ours, a thread a core, labels only": (
                8 * pixels,
                lambda: threads(map(joblib.delayed(_labels), 8 * pictures)),
            ),
            "ours, from a JPEG pyramid to all 10 features": (_TIMED_SIDE**2 / 1e6, lambda: scan_file(path)),
        }
        for name, (megapixels, job) in jobs.items():
            wall, cpu = time.perf_counter(), time.process_time()
            job()
            wall, cpu = (time.perf_counter() - wall) / megapixels, (time.process_time() - cpu) / megapixels
            print(f"{name}: {wall:.3f} s a megapixel ({cpu:.3f} s of this process's CPU)")


def memory(pictures: list[np.ndarray], path: Path, side: int) -> None:
    write_mosaic(path, pictures, side)
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "benchmarks.nuclei", path, "--scan"], check=True)
    print(f"{side:,} x {side:,} pixels: {time.perf_counter() - start:.0f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--side", type=int, help="also the peak memory for a square slide of this many pixels")
    parser.add_argument("--left-out", action="store_true", help="also choose the constants without each tile in turn")
    parser.add_argument("--altered", action="store_true", help="also score paler, blurred, compressed and 20x copies")
    parser.add_argument("--scan", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.scan:
        count = scan_file(arguments.data)
        print(f"{count:,} nuclei, peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
        return
    folder = arguments.data / "imaging" / "monuseg"
    table = accuracy(folder)
    pictures = [np.asarray(Image.open(folder / f"{tile}.png")) for tile in table.index]
    table.loc["mean, defaults chosen on all of these"] = table.mean()
    print(table.round(3).to_string())
    if arguments.left_out:
        print(left_out(folder).round(3).to_string())
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.altered:
            print(altered(folder, Path(scratch)).round(3).to_string())
        throughput(pictures, Path(scratch) / "mosaic.tif")
        if arguments.side:
            memory(pictures, Path(scratch) / "large.tif", arguments.side)


if __name__ == "__main__":
    main()
