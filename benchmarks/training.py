"""Training throughput beside stock PyG: python -m benchmarks.training [MODEL...]"""

import sys
from collections.abc import Callable
from dataclasses import replace

import torch
from torch_geometric.loader import DataLoader

from benchmarks.simulated_tiles import simulated_patient
from benchmarks.stock_pyg import StockNetwork, as_graphs
from benchmarks.timing import median_seconds
from models_ml.networks.fitting import make_optimiser
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.steps import Stepper, fastest_precision
from models_ml.networks.tiles import Tiles

BATCH = 256
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def ours(architecture: Architecture, tiles: Tiles, labels: torch.Tensor, precision: torch.dtype) -> Callable[[], float]:
    network = CellGraphNetwork(architecture).to(DEVICE)
    targets = labels.to(DEVICE), torch.ones(len(tiles), device=DEVICE)
    return Stepper(network, make_optimiser(network, 5e-4, 1e-4), tiles.to(DEVICE), targets, BATCH, precision).epoch


def stock(architecture: Architecture, tiles: Tiles, labels: torch.Tensor) -> Callable[[], float]:
    network = StockNetwork(architecture).to(DEVICE)
    optimiser = torch.optim.Adam(network.parameters(), 5e-4, weight_decay=1e-4)
    loader = DataLoader(as_graphs(tiles, labels), BATCH, shuffle=True)

    def epoch() -> float:
        for batch in loader:
            optimiser.zero_grad()
            batch = batch.to(DEVICE)
            loss = torch.nn.functional.cross_entropy(network(batch), batch.y)
            loss.backward()
            optimiser.step()
        return loss.item()

    return epoch


def compare(tiles: Tiles, models: list[str]) -> None:
    labels = torch.randint(2, (len(tiles),))
    hardware = torch.cuda.get_device_name() if DEVICE.type == "cuda" else "the CPU"
    print(f"Tiles a second on {hardware}, at width 512 and batch {BATCH}, over {len(tiles):,} simulated tiles")
    for model in models:
        architecture = Architecture(*model.split("-"), features=tiles.features.shape[2], classes=2)
        contenders = {
            "stock PyG": stock(architecture, tiles, labels),
            "stock PyG without edge weights": stock(replace(architecture, edge_weights=False), tiles, labels),
        }
        for precision in dict.fromkeys([torch.float32, fastest_precision(DEVICE)]):
            contenders[f"oncomart, {precision}"] = ours(architecture, tiles, labels, precision)
        seconds = median_seconds(contenders, rounds=3)
        peer = min(time for name, time in seconds.items() if name.startswith("stock"))
        for name, time in seconds.items():
            print(f"  {model:9} {name:31} {len(tiles) / time:8,.0f}  {peer / time:5.2f}x the faster peer", flush=True)


if __name__ == "__main__":
    # A step costs the same whichever tiles it has, so some batches stand for the epoch.
    count = BATCH * (3 if DEVICE.type == "cpu" else 20)
    everything = Tiles.joined([simulated_patient(seed, 0) for seed in range(count // 70 + 1)])
    compare(everything.read(torch.arange(count)), sys.argv[1:] or ["gin-topk", "gin-sag", "gcn-topk", "gcn-sag"])
