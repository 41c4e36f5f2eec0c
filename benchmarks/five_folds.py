"""Five folds of gin-topk at the paper's size, with no early stop: python -m benchmarks.five_folds [EPOCHS [PATIENTS]]

Meant for a GPU. It needs only torch: it makes the calls that the plugin makes, with the plugin's default settings, from
a file of simulated tiles. Every patient has a label, which is the most work. Reading the warehouse, MLflow and dbt are
left out.
"""

import sys
import time
from functools import partial

import torch
from torch import Tensor

from benchmarks.simulated_tiles import RADIUS_UM, simulated_patient
from models_ml.networks.fitting import Labelled, Recipe, fit_network, tile_weights
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.scaling import Scaling
from models_ml.networks.steps import fastest_precision, logits
from models_ml.networks.tile_file import TileFile

FOLDS = 5


def run_fold(tiles: TileFile, owners: Tensor, fold: int, epochs: int) -> float:
    """The share of the test tiles that it gets right."""
    is_test, is_validation = owners % FOLDS == fold, (owners % FOLDS != fold) & (owners // FOLDS % FOLDS == 0)
    train, validation, test, others = (
        each.nonzero()[:, 0] for each in (~is_test & ~is_validation, is_validation, is_test, ~is_test)
    )
    scaling = Scaling.learn(tiles.select(train))

    def labelled(index: Tensor) -> Labelled:
        labels = owners[index] % 2
        weights = tile_weights(owners[index], labels, balance_classes=True)
        return Labelled(tiles.select(index).changed(scaling.apply), labels, weights)

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    recipe = Recipe(5e-4, 1e-4, 256, epochs, epochs, RADIUS_UM, 0, device, fastest_precision(device), seed=fold)
    build = partial(CellGraphNetwork, Architecture("gin", "topk", len(scaling.columns), classes=2))
    network, _ = fit_network(build, recipe, labelled(train), labelled(validation), lambda *_: None)
    # A run has each network score everyone twice: for its fold, and as a member of the final ensemble.
    parts = others, test, torch.arange(len(tiles))
    _, found, _ = (logits(network.to(device), labelled(index).tiles, torch.float32).cpu() for index in parts)
    return float((found.argmax(1) == owners[test] % 2).float().mean())


def main(epochs: int = 200, patients: int = 172) -> None:
    counts = []

    def simulate(patient: int):
        counts.append(len(own := simulated_patient(patient, patient % 2)))
        return own

    tiles = TileFile(map(simulate, range(patients)))
    owners = torch.repeat_interleave(torch.tensor(counts))
    print(f"{patients} simulated patients, {int(tiles.sizes.sum()):,} cells, {len(tiles):,} tiles, {epochs} epochs")
    start = time.perf_counter()
    for fold in range(FOLDS):
        accuracy = run_fold(tiles, owners, fold, epochs)
        print(
            f"  fold {fold + 1} done at {time.perf_counter() - start:.1f} s; test tiles right: {accuracy:.0%}",
            flush=True,
        )
    if torch.cuda.is_available():
        gigabytes = torch.cuda.max_memory_reserved() / 1e9
        print(f"On {torch.cuda.get_device_name()}, with at most {gigabytes:.1f} GB of its memory")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
