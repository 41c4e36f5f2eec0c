import subprocess
import sys

import pytest
import torch
from torch_geometric.data import Batch

from benchmarks.stock_pyg import as_graphs
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.pooling import ALIGNMENT, Kept, levels
from tests.models_ml.cohorts import random_tiles
from tests.models_ml.networks.twins import MODELS, twins


@pytest.mark.parametrize(("convolution", "pooling"), MODELS)
@pytest.mark.parametrize(
    ("sizes", "ratio", "edge_weights"),
    [([100] * 3, 0.5, True), ([100, 1, 2, 37, 25, 99], 0.5, True), ([25, 50, 3], 0.6, True), ([40, 17, 1], 0.3, False)],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-3)])
def test_outputs_and_gradients_equal_pygs(
    convolution, pooling, sizes, ratio, edge_weights, dtype, tolerance, monkeypatch
):
    if dtype == torch.float64:  # Padded as on a GPU.
        monkeypatch.setitem(ALIGNMENT, "cpu", ALIGNMENT["cuda"])
    architecture = Architecture(convolution, pooling, 4, 3, 24, ratio, dropout=0, edge_weights=edge_weights)
    ours, stock, pairs = twins(architecture, dtype)
    tiles = random_tiles(sizes, dtype=dtype)
    # Small enough that tanh does not saturate, where PyG would choose among exact ties.
    tiles.edge_weights.mul_(0.1)
    labels = torch.arange(len(sizes)) % 3
    batch = Batch.from_data_list(as_graphs(tiles, labels))
    batch.edge_weight = batch.edge_weight.to(dtype)
    features, adjacency, counts = tiles.batch(torch.arange(len(sizes)))

    found, expected = ours(features, adjacency.to(dtype), counts), stock(batch)
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance / 100)
    for output in (found, expected):
        torch.nn.functional.cross_entropy(output, labels).backward()
    for own, others in pairs:
        gradient = torch.cat([other.grad for other in others])
        assert gradient.abs().max() > 0
        torch.testing.assert_close(own.grad, gradient, rtol=0, atol=tolerance * float(gradient.abs().max()))


@pytest.mark.parametrize(("convolution", "pooling"), MODELS)
def test_bf16_is_near_fp32(convolution, pooling):
    torch.manual_seed(0)
    network = CellGraphNetwork(Architecture(convolution, pooling, 4, 2, 64, ratio=1, dropout=0))
    features, adjacency, sizes = random_tiles([30, 12]).batch(torch.arange(2))
    outputs = [network(features.to(dtype), adjacency / 20, sizes) for dtype in (torch.bfloat16, torch.float32)]
    torch.testing.assert_close(*outputs, rtol=0, atol=0.01)


def test_of_cells_that_tie_the_first_are_kept_and_never_a_spare_place():
    (level,) = levels(torch.tensor([8, 3]), 8, 0.5, 1, torch.float32)
    scores = torch.tensor([[0.0, 0, 0, 0, 0, 1, 0, 0], [-2, -1, -2, 9, 9, 9, 9, 9]])
    assert Kept(scores, level).places.tolist() == [[5, 0, 1, 2], [1, 0, 1, 1]]


def test_the_training_core_imports_without_the_warehouse():
    blocked = "import sys; sys.modules.update(dict.fromkeys(['duckdb', 'pandas', 'pydantic', 'mlflow'])); "
    assert subprocess.run([sys.executable, "-c", blocked + "import models_ml.networks.fitting"]).returncode == 0
