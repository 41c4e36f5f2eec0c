import copy
from dataclasses import replace

import pytest
import torch

from models_ml.networks import steps, tiles
from models_ml.networks.fitting import Labelled, Recipe, fit_network, tile_weights
from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.scaling import Scaling
from models_ml.networks.tile_file import TileFile
from tests.models_ml.cohorts import random_tiles

ARCHITECTURE = Architecture("gin", "topk", 4, 2, 16, dropout=0)
RECIPE = Recipe(0.01, 0, 16, 40, 3, 20, 0, torch.device("cpu"), torch.float32, seed=0)


def labelled(seed, signal=0.0):
    own, labels = random_tiles([10] * 40, seed=seed), torch.arange(40) % 2
    own.features[:, :, 0] += signal * labels[:, None]
    return Labelled(TileFile([own]), labels, torch.ones(40))


def fit(recipe=RECIPE, signal=0.0):
    losses = []
    network, epoch = fit_network(
        lambda: CellGraphNetwork(ARCHITECTURE),
        recipe,
        labelled(0, signal),
        labelled(1, signal),
        lambda _, m: losses.append(m["validation_loss"]),
    )
    return network, epoch, losses


def test_a_patient_with_many_tiles_weighs_the_same_as_one_with_few():
    patients, labels = torch.tensor([0] * 9 + [1, 2, 2]), torch.tensor([0] * 10 + [1, 1])
    assert torch.bincount(patients, tile_weights(patients, labels, balance_classes=False)).tolist() == pytest.approx(
        [4, 4, 4]
    )
    assert torch.bincount(patients, tile_weights(patients, labels, balance_classes=True)).tolist() == pytest.approx(
        [3, 3, 6]
    )


def test_features_are_scaled_by_the_training_cells_alone():
    train, test = random_tiles([3, 1], features=2), random_tiles([4], features=2)
    train.features[train.is_cell] = torch.tensor([[2, 7], [4, 7], [torch.nan, 7], [12, 7]])
    test.features[0] = torch.tensor([[7, 0], [99, 1], [-1, 2], [torch.nan, 3]])
    assert Scaling.learn(train).apply(test).features.flatten().tolist() == pytest.approx([0.5, 1, 0, 0.4])


def test_training_stops_early_and_keeps_the_best_epoch():
    network, epoch, losses = fit()
    assert len(losses) == epoch + RECIPE.patience < RECIPE.epochs
    validation = labelled(1)
    loss = torch.nn.functional.cross_entropy(steps.logits(network, validation.tiles, torch.float32), validation.labels)
    assert float(loss) == pytest.approx(min(losses))


def test_tiles_that_are_too_many_to_hold_train_the_same(monkeypatch):
    expected = fit()[2]
    monkeypatch.setattr(tiles, "RESIDENT_CPU_BYTES", 0)
    assert fit()[2] == expected


def test_the_seed_decides_the_result():
    assert fit()[2] == fit()[2] != fit(replace(RECIPE, seed=1))[2]


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_a_plain_signal_is_learnt(precision):
    """At this learning rate a start can stall, so the middle one of five counts."""
    recipes = [replace(RECIPE, precision=precision, patience=20, seed=seed) for seed in range(5)]
    assert sorted(min(fit(recipe, signal=1.0)[2]) for recipe in recipes)[2] < 0.05


def test_jitter_changes_training():
    pytest.importorskip("torch_cluster")
    assert fit(replace(RECIPE, jitter_um=3, epochs=2))[2] != fit(replace(RECIPE, epochs=2))[2]


def stepper(network, device):
    data = labelled(0)
    optimiser = torch.optim.SGD(network.parameters(), 0.1)
    return steps.Stepper(
        network, optimiser, data.tiles.resident(tiles.CPU).to(device), data.targets(device), 40, torch.float32
    )


def test_passes_over_parts_of_a_batch_give_the_whole_batchs_gradient(monkeypatch):
    whole = CellGraphNetwork(ARCHITECTURE)
    parts = copy.deepcopy(whole)
    stepper(whole, "cpu").step(torch.arange(40), torch.ones(40))
    monkeypatch.setattr(steps, "_CPU_PASS_VALUES", 7 * 10 * 16)
    stepper(parts, "cpu").step(torch.arange(40), torch.ones(40))
    torch.testing.assert_close(*([p.grad for p in network.parameters()] for network in (parts, whole)))


@pytest.mark.parametrize("pooling", ["topk", "sag"])
def test_a_step_reads_no_value_so_a_cuda_graph_can_capture_it(pooling):
    """Tensors on the meta device have shapes but no values: anything that needs one raises."""
    network = CellGraphNetwork(replace(ARCHITECTURE, pooling=pooling)).to("meta")
    stepper(network, "meta").step(torch.arange(40, device="meta"), torch.ones(40, device="meta"))
    assert all(parameter.grad is not None for parameter in network.parameters())
