"""Training throughput beside stock PyG: python -m benchmarks.training [MODEL...]"""

import sys
from collections.abc import Callable
from dataclasses import replace

import torch
from torch_geometric.loader import DataLoader

from benchmarks.cohort import median_seconds, paper_size_study
from benchmarks.stock_pyg import StockNetwork, as_graphs
from models_ml.networks.fitting import make_optimiser
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.scaling import Scaling
from models_ml.networks.steps import Stepper, fastest_precision
from models_ml.networks.tiles import Tiles
from models_ml.study_data import load_study_data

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
            loss = torch.nn.functional.cross_entropy(network(batch.to(DEVICE)), batch.y)
            loss.backward()
            optimiser.step()
        return loss.item()

    return epoch


def compare(tiles: Tiles, models: list[str]) -> None:
    labels = torch.randint(2, (len(tiles),))
    print(f"Tiles a second on {DEVICE}, at width 512 and batch {BATCH}, over {len(tiles):,} simulated tiles")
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
    with paper_size_study().connect() as connection:
        everything = load_study_data(connection, ["graphs"], "os").patients.graphs.tiles
    # A step costs the same whichever tiles it has, so on a CPU a few batches stand for the epoch.
    sample = everything.select(torch.randperm(len(everything))[: 3 * BATCH if DEVICE.type == "cpu" else None])
    compare(Scaling.learn(sample).apply(sample), sys.argv[1:] or ["gin-topk", "gin-sag", "gcn-topk", "gcn-sag"])
