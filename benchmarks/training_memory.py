"""Peak memory of `oncomart train gin-topk`: python -m benchmarks.training_memory [SCALE] [SETTING=VALUE...]

The peak is of the resident memory of the command and its children together, mapped pages included, sampled 20 times a
second. The system's file cache, which it gives up when memory is short, is not counted. So the speed of training from
the file is measured both with that cache and after emptying it.
"""

import os
import sys
from collections.abc import Callable

import torch

from benchmarks.build import measure
from benchmarks.cohort import paper_size_files
from benchmarks.timing import median_seconds
from models_ml.cell_graphs import load_graphs
from models_ml.networks.fitting import make_optimiser
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.scaling import Scaling
from models_ml.networks.steps import Stepper, fastest_precision
from models_ml.networks.tile_file import TileFile
from models_ml.networks.tiles import CPU, TileSource
from warehouse.study import Study

BATCH = 256
# One fold, for time. Memory does not depend on the epochs, and the width adds about the same at every scale.
QUICK = ["epochs=1", "width=32", "first_fold_only=true"]


def epoch_over(tiles: TileSource, features: int, width: int) -> Callable[[], float]:
    network = CellGraphNetwork(Architecture("gin", "topk", features, 2, width))
    targets = torch.arange(len(tiles)) % 2, torch.ones(len(tiles))
    return Stepper(network, make_optimiser(network, 5e-4, 1e-4), tiles, targets, BATCH, fastest_precision(CPU)).epoch


def forget(tiles: TileFile) -> None:
    descriptor = tiles._file._file.fileno()
    os.fdatasync(descriptor)
    os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def compare_speeds(tiles: TileFile, width: int) -> None:
    sample = tiles.select(torch.randperm(len(tiles))[: 3 * BATCH])
    scaling = Scaling.learn(sample)
    scaled = sample.changed(scaling.apply)
    held, streamed = (epoch_over(each, len(scaling.columns), width) for each in (scaled.resident(CPU), scaled))
    contenders = {"in memory": held, "from the file, cached": streamed}
    if hasattr(os, "posix_fadvise"):
        contenders = {"from the file, uncached": lambda: (forget(tiles), streamed())} | contenders
    seconds = median_seconds(contenders, rounds=5)
    for name, time in seconds.items():
        print(f"width {width}, {name:24} {len(sample) / time:7,.0f} tiles a second, {seconds['in memory'] / time:.0%}")


def main(scale: int, settings: list[str]) -> None:
    folder = paper_size_files(scale)
    measure("build", "--study", str(folder))
    options = [word for setting in settings for word in ("--set", setting)]
    seconds, gigabytes = measure("train", "gin-topk", *options, "--study", str(folder))
    print(f"train, {scale}x the paper's size, {' '.join(settings)}: {gigabytes:.2f} GB, {seconds:.0f} s", flush=True)
    with Study(folder).connect() as connection:
        tiles = load_graphs(connection).tiles
    for width in (512, 64):
        compare_speeds(tiles, width)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1, sys.argv[2:] or QUICK)
