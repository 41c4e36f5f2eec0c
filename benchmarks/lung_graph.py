"""Time and peak memory from a thin-slice chest CT to its graph, and the Dice of approximate lobes and lungs.

python -m benchmarks.lung_graph DATA
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np
import SimpleITK as sitk

from models_ml.extractors.lung.airway import find_airway
from models_ml.extractors.lung.anatomy import LOBES
from models_ml.extractors.lung.approximate import divide, find_lungs
from models_ml.extractors.lung.chest import survey
from models_ml.extractors.lung.grid import AIR_HU, Grid, upright
from warehouse.config.lung import Lung

_USUAL_SIZE, _USUAL_SPACING_MM = (512, 512, 440), (0.7, 0.7, 0.625)


def dice(one: np.ndarray, other: np.ndarray) -> float:
    return float(2 * (one & other).sum() / (one.sum() + other.sum()))


def lobe_dice(imaging: Path) -> dict[str, float]:
    """Real lungs divided by proportions, against their real lobes. Their CT is not public."""
    mask, _ = upright(sitk.ReadImage(imaging / "masks_airway_lobes" / "ventilation_p12_lobes.nii.gz"))
    grid = Grid.over(mask, 2)
    real = grid.labels(mask)
    ours = divide(grid, (real == 1) | (real == 2), real >= 3)
    return {lobe: dice(ours == label, real == label) for label, lobe in enumerate(LOBES, 1)}


def lung_dice(imaging: Path) -> dict[str, float]:
    """Thresholded lungs against a planning CT's contours."""
    folder = imaging / "ct_nsclc_lung1_001"
    chest = survey(upright(sitk.ReadImage(folder / "ct.nii.gz"))[0])
    real = chest.grid.labels(upright(sitk.ReadImage(folder / "lungs.nii.gz"))[0])
    left, right = find_lungs(chest, find_airway(chest))
    return {"left": dice(left, real == 2), "right": dice(right, real == 1)}


def write_enlarged(source: Path, target: Path, interpolator: int, outside: int) -> None:
    image = sitk.ReadImage(source)
    centre = image.TransformContinuousIndexToPhysicalPoint([(length - 1) / 2 for length in image.GetSize()])
    origin = centre - (np.array(_USUAL_SIZE) - 1) / 2 * _USUAL_SPACING_MM
    geometry = origin.tolist(), _USUAL_SPACING_MM, image.GetDirection()
    enlarged = sitk.Resample(image, _USUAL_SIZE, sitk.Transform(), interpolator, *geometry, outside)
    sitk.WriteImage(enlarged, target, compressionLevel=1)


def one_graph(scan_file: Path, tumour_file: Path) -> None:
    """All but the encoder's network, from the files, and with torch's import."""
    wall, cpu = time.perf_counter(), time.process_time()
    from models_ml.extractors.lung import graph

    scan, tumour = sitk.ReadImage(scan_file), sitk.ReadImage(tumour_file)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(graph, "load_encoder", return_value=lambda crops: np.zeros((len(crops), 2048), np.float32)),
    ):
        graph.write_lung_graph(Path(folder), scan, tumour, None, Lung(lobes="approximate"), Path(), None)
    print(
        f"{' x '.join(map(str, scan.GetSize()))} voxels: {time.perf_counter() - wall:.1f} s "
        f"({time.process_time() - cpu:.1f} s of CPU), "
        f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--tumour", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.tumour:
        one_graph(arguments.data, arguments.tumour)
        return
    imaging = arguments.data / "imaging"
    real = imaging / "ct_lidc_0314" / "ct.nii.gz", imaging / "ct_lidc_0314" / "nodules.nii.gz"
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "ct.nii.gz", Path(scratch) / "tumour.nii.gz"
        write_enlarged(real[0], large[0], sitk.sitkLinear, AIR_HU)
        write_enlarged(real[1], large[1], sitk.sitkNearestNeighbor, 0)
        for scan, tumour in (real, large):
            subprocess.run([sys.executable, "-m", "benchmarks.lung_graph", scan, "--tumour", tumour], check=True)
    for name, scores in (("approximate lobes", lobe_dice(imaging)), ("thresholded lungs", lung_dice(imaging))):
        print(f"Dice of {name}:", ", ".join(f"{part} {score:.2f}" for part, score in scores.items()))


if __name__ == "__main__":
    main()
