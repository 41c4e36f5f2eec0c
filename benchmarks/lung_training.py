"""Training lung-sage beside stock PyG: python -m benchmarks.lung_training [--device cuda] [--epochs 100]

It needs only torch and PyG. The two take turns, ten epochs at a time, so that a drifting machine affects both alike.
"""

import argparse
import copy
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch_geometric.loader import DataLoader

from benchmarks.stock_sage import StockSage, as_graphs, lung_adjacency
from models_ml.networks.lung.fitting import Examples, Schedule, fit_patients
from models_ml.networks.lung.sage import SageNetwork

GRAPHS, VALIDATION, WIDTH, BATCH, DROPOUT, TURN = 1705, 213, 96, 128, 0.2, 10

Graphs = tuple[Tensor, Tensor, Tensor]


def simulate(graphs: int) -> Graphs:
    features = torch.randn(graphs, 10, WIDTH)
    return features, lung_adjacency(graphs), (features[:, :, 0].sum(1) > 0).float()


def ours(train: Graphs, validation: Graphs, blocks: int, device: torch.device) -> Callable[[int], float]:
    parts = [Examples([x, joined, x[:, 0, :0]], y, torch.ones_like(y)) for x, joined, y in (train, validation)]

    def fit(epochs: int) -> float:
        schedule = Schedule(0.01, 1e-5, 5e-5, BATCH, epochs, epochs, device, seed=0)
        return fit_patients(
            partial(SageNetwork, WIDTH, WIDTH, blocks, DROPOUT, 0), schedule, *parts, lambda *_: None
        ).loss

    return fit


def stock(train: Graphs, validation: Graphs, blocks: int, device: torch.device) -> Callable[[int], float]:
    batches, checks = DataLoader(as_graphs(*train), BATCH, shuffle=True), DataLoader(as_graphs(*validation), 4 * BATCH)

    def fit(epochs: int) -> float:
        network = StockSage(WIDTH, WIDTH, blocks, DROPOUT).to(device)
        optimiser = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-5)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, min_lr=1e-5)
        for _ in range(epochs):
            network.train()
            for batch in batches:
                optimiser.zero_grad()
                binary_cross_entropy_with_logits(network(batch.to(device)), batch.y).backward()
                optimiser.step()
            network.eval()
            with torch.no_grad():
                logits = torch.cat([network(batch.to(device)) for batch in checks])
            plateau.step(float(binary_cross_entropy_with_logits(logits.cpu(), validation[2])))
        return plateau.best

    return fit


def require_same_as_on_cpu(device: torch.device) -> None:
    features, adjacency, _ = simulate(BATCH)
    network, found = SageNetwork(WIDTH, WIDTH, 4, 0, 0), []
    network.output.reset_parameters()  # From zeros, no gradient would reach the blocks.
    for place in ("cpu", device):
        placed = copy.deepcopy(network).to(place)
        logits = placed(*(each.to(place) for each in (features, adjacency, features[:, 0, :0])))
        found.append([each.cpu() for each in (logits, *torch.autograd.grad(logits.mean(), [*placed.parameters()]))])
    torch.testing.assert_close(*found, rtol=1e-3, atol=1e-3)
    print(f"Outputs and gradients on {device} equal those on the CPU.")


def compare(blocks: int, epochs: int, device: torch.device) -> None:
    data = simulate(GRAPHS), simulate(VALIDATION)
    contenders = {"stock PyG": stock(*data, blocks, device), "oncomart": ours(*data, blocks, device)}
    seconds, losses = dict.fromkeys(contenders, 0.0), {name: fit(1) for name, fit in contenders.items()}
    for done in range(0, epochs, TURN):
        for name, fit in contenders.items():
            start = time.perf_counter()
            losses[name] = fit(min(TURN, epochs - done))
            seconds[name] += time.perf_counter() - start
    for name, taken in seconds.items():
        ratio = seconds["stock PyG"] / taken
        print(
            f"  {blocks} blocks  {name:10} {taken:6.1f} s  {ratio:5.2f}x  validation loss {losses[name]:.2f}",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--epochs", type=int, default=100)
    parser.add_argument("--blocks", type=int, nargs="+", default=[2])
    options = parser.parse_args()
    torch.manual_seed(0)
    if options.device.type != "cpu":
        require_same_as_on_cpu(options.device)
    print(f"{options.epochs} epochs on {GRAPHS:,} simulated graphs, width {WIDTH}, batch {BATCH}, on {options.device}")
    for depth in options.blocks:
        compare(depth, options.epochs, options.device)
