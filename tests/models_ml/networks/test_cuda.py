"""The GPU against the CPU and PyG. These need only torch and PyG, so they also run with `pytest --noconftest`."""

import copy
import gc
from dataclasses import replace

import pytest
import torch
from torch.nn.functional import cross_entropy
from torch_geometric.data import Batch
from torch_geometric.nn import GraphSAGE, global_mean_pool

from benchmarks.simulated_tiles import simulated_tiles
from benchmarks.stock_pyg import as_graphs
from models_ml.networks import steps
from models_ml.networks.fitting import Labelled, Recipe, fit_network, make_optimiser
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.survival import Followed, Schedule, TileRisk, fit_survival, tile_outputs
from models_ml.networks.tile_file import TileFile
from models_ml.networks.tiles import CPU
from models_ml.predictors.pyg_adapter import SparseAdapter
from tests.models_ml.networks.twins import MODELS, twins

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
    # Given when a process's first backward pass begins with a matrix product. Torch then sets the context itself.
    pytest.mark.filterwarnings("ignore:Attempting to run cuBLAS"),
]

GPU = torch.device("cuda")
ARCHITECTURE = Architecture("gin", "topk", 5, 2, 32, dropout=0)
# 50 tiles make three batches of 16 and one of 2.
RECIPE = Recipe(1e-3, 1e-4, 16, 3, 3, 20, 0, GPU, torch.float32, seed=0)
each_model = pytest.mark.parametrize(("convolution", "pooling"), MODELS)


def labelled(seed, signal=0.0, count=50):
    sizes = torch.randint(1, 31, (count,), generator=torch.Generator().manual_seed(seed))
    tiles, labels = simulated_tiles(sizes, 5, seed), torch.arange(count) % 2
    tiles.features[:, :, 0] += signal * labels[:, None]
    tiles.edge_weights.mul_(0.1)
    return Labelled(tiles, labels, torch.linspace(0.5, 1.5, count))


def fit(recipe=RECIPE, build=lambda: CellGraphNetwork(ARCHITECTURE), data=None):
    log = []
    network, epoch = fit_network(build, recipe, *(data or (labelled(0), labelled(1))), lambda _, m: log.append(m))
    return network, epoch, torch.tensor([[each["train_loss"], each["validation_loss"]] for each in log])


def flat(tensors):
    return torch.cat([each.detach().flatten().cpu().double() for each in tensors])


def distance(found, expected):
    found, expected = flat(found), flat(expected)
    return float((found - expected).norm() / expected.norm())


@pytest.fixture
def replays(monkeypatch):
    calls, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: calls.append(1) or replay(graph))
    return calls


@each_model
@pytest.mark.parametrize(("sizes", "ratio"), [([100, 1, 2, 37, 25, 99], 0.5), ([25, 50, 3], 0.6), ([3, 1], 0.3)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-9), (torch.float32, 1e-4)])
def test_outputs_and_gradients_equal_pygs_on_the_cpu(convolution, pooling, sizes, ratio, dtype, tolerance):
    ours, stock, pairs = twins(Architecture(convolution, pooling, 5, 3, 24, ratio, dropout=0), dtype)
    tiles, labels = simulated_tiles(sizes, 5), torch.arange(len(sizes)) % 3
    tiles = replace(tiles, features=tiles.features.to(dtype), edge_weights=0.1 * tiles.edge_weights.to(dtype))
    found = ours.to(GPU)(*tiles.batch(torch.arange(len(sizes)), GPU)).cpu()
    expected = stock(Batch.from_data_list(as_graphs(tiles, labels)))
    assert distance([found], [expected]) < tolerance
    for output in (found, expected):
        cross_entropy(output, labels).backward()
    for own, others in pairs:
        assert distance([own.grad], [other.grad for other in others]) < 10 * tolerance


@each_model
def test_bf16_outputs_and_gradients_are_near_those_of_fp64(convolution, pooling):
    """At a ratio of 1, where rounding cannot change which cells are kept."""
    data, results = labelled(0), []
    for device, dtype in [(GPU, torch.bfloat16), (CPU, torch.float64)]:
        architecture = Architecture(convolution, pooling, 5, 2, 64, 1, dropout=0)
        network = twins(architecture, torch.float32)[0].to(device, torch.promote_types(dtype, torch.float32))
        features, adjacency, sizes = data.tiles.batch(torch.arange(50), device)
        output = network(features.to(dtype), adjacency.to(network.output.weight.dtype), sizes)
        output[:, 0].sum().backward()
        results.append(([output], [each.grad for each in network.blocks.parameters()]))
    assert distance(results[0][0], results[1][0]) < 0.02
    assert distance(results[0][1], results[1][1]) < 0.15


@each_model
@pytest.mark.parametrize("learning_rate", [1e-4, 2e-3])
def test_replayed_steps_with_a_short_last_batch_equal_the_cpus(convolution, pooling, learning_rate, replays):
    """In double precision, so that no rounding decides between two cells."""
    start = twins(replace(ARCHITECTURE, convolution=convolution, pooling=pooling), torch.float64)[0]
    data, results = labelled(0), []
    tiles = replace(data.tiles, edge_weights=data.tiles.edge_weights.double())
    for device in (GPU, CPU):
        network = copy.deepcopy(start).to(device)
        optimiser = make_optimiser(network, learning_rate, 1e-4)
        stepper = steps.Stepper(network, optimiser, tiles.to(device), data.targets(device), 16, torch.float64)
        torch.manual_seed(0)
        losses = [stepper.epoch() for _ in range(3)]
        results.append((losses, [flat(network.parameters()) - flat(start.parameters())]))
    assert len(replays) == 9
    assert results[0][0] == pytest.approx(results[1][0], rel=1e-5)
    assert distance(results[0][1], results[1][1]) < 1e-4


@each_model
def test_a_whole_fit_in_fp32_equals_the_cpus(convolution, pooling):
    def build():
        return CellGraphNetwork(replace(ARCHITECTURE, convolution=convolution, pooling=pooling))

    torch.testing.assert_close(fit(RECIPE, build)[2], fit(replace(RECIPE, device=CPU), build)[2], rtol=1e-3, atol=0)


def test_a_batch_in_several_passes_is_replayed_as_one(monkeypatch):
    expected = fit()[2]
    monkeypatch.setattr(steps, "_GPU_PASS_VALUES", 7 * 30 * 32)
    torch.testing.assert_close(fit()[2], expected, rtol=1e-4, atol=0)


def test_tiles_that_do_not_fit_on_the_gpu_train_the_same_from_disk(monkeypatch, replays):
    data = [replace(each, tiles=TileFile([each.tiles])) for each in (labelled(0), labelled(1))]
    expected = fit(data=data)[2]
    assert replays
    replays.clear()
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (0, 0))
    torch.testing.assert_close(fit(data=data)[2], expected, rtol=1e-4, atol=0)
    assert not replays


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_each_replay_draws_new_dropout_and_validation_has_none(dropout):
    """With one tile and weights that do not move, only dropout can change the loss."""
    data = labelled(0, count=1), labelled(1)
    recipe = replace(RECIPE, learning_rate=0, epochs=9, patience=9)
    train, validation = fit(recipe, lambda: CellGraphNetwork(replace(ARCHITECTURE, dropout=dropout)), data)[2].T
    assert len(train.unique()) == (9 if dropout else 1)
    assert len(validation.unique()) == 1


@each_model
def test_the_seed_decides_every_bit(convolution, pooling):
    architecture = replace(ARCHITECTURE, convolution=convolution, pooling=pooling, dropout=0.5)
    first, again, other = (
        fit(replace(RECIPE, precision=torch.bfloat16, seed=seed), lambda: CellGraphNetwork(architecture))[0]
        for seed in (0, 0, 1)
    )
    assert distance(again.parameters(), first.parameters()) == 0 < distance(other.parameters(), first.parameters())


def test_early_stopping_restores_the_best_epochs_weights():
    recipe = replace(RECIPE, learning_rate=0.01, epochs=60, patience=5)
    network, epoch, losses = fit(recipe)
    assert len(losses) == epoch + recipe.patience < recipe.epochs
    validation = labelled(1)
    output = steps.logits(network, validation.tiles, torch.float32)
    loss = float((cross_entropy(output, validation.labels, reduction="none") * validation.weights).mean())
    assert loss == pytest.approx(float(losses[:, 1].min()), rel=1e-5)
    assert loss != pytest.approx(float(losses[-1, 1]), rel=1e-5)


@each_model
def test_a_signal_is_learnt_in_bf16_and_predicted_in_fp32_as_on_the_cpu(convolution, pooling):
    architecture = Architecture(convolution, pooling, 5, 2, 64)
    recipe = replace(RECIPE, learning_rate=3e-3, epochs=30, patience=30, precision=torch.bfloat16)
    train, validation, test = (labelled(seed, signal=0.7, count=200) for seed in range(3))
    network = fit(recipe, lambda: CellGraphNetwork(architecture), (train, validation))[0]
    expected = steps.logits(network, test.tiles, torch.float32)
    found = steps.logits(network.to(GPU), test.tiles, torch.float32).cpu()
    assert (found.argmax(1) == test.labels).float().mean() > 0.9
    torch.testing.assert_close(found.softmax(1), expected.softmax(1), rtol=0, atol=1e-4)


def test_fits_leave_nothing_on_the_gpu():
    held = []
    for _ in range(4):
        fit()
        gc.collect()
        held.append(torch.cuda.memory_allocated())
    assert held[-1] == held[0]


def test_graph_cox_trains_and_predicts_as_on_the_cpu():
    def followed(seed):
        time = torch.linspace(1, 90, 25, dtype=torch.float64)
        return Followed(labelled(seed).tiles, torch.arange(50) // 2, time, torch.arange(25) % 4 > 0)

    def run(device):
        losses, schedule = [], Schedule(3e-3, 1e-3, 8, 12, 4, 4, device, seed=0)
        network, _ = fit_survival(
            lambda: TileRisk(5, 16, 0), schedule, followed(0), followed(1), lambda _, m: losses.extend(m.values())
        )
        return losses, tile_outputs(network.to(device), labelled(2).tiles).tolist()

    found, expected = run(GPU), run(CPU)
    assert found == run(GPU)
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)


class Sage(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolutions = GraphSAGE(5, 16, 2, out_channels=2)

    def forward(self, data):
        return global_mean_pool(self.convolutions(data.x, data.edge_index), data.batch)


def test_a_pyg_module_trains_as_on_the_cpu():
    found, expected = (fit(replace(RECIPE, device=each), lambda: SparseAdapter(Sage(), 5, 2))[2] for each in (GPU, CPU))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=0)
