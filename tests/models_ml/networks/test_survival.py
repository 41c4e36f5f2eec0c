from dataclasses import replace

import numpy as np
import pytest
import torch

from models_ml.ablation import held_out_c
from models_ml.networks.survival import TileRisk, attend, cox_loss, tile_outputs
from models_ml.registry import choose
from tests.models_ml.cohorts import noise_cohort, random_tiles
from warehouse.statistics.partial_likelihood import RiskSets


def test_the_loss_is_breslows_partial_likelihood():
    rng = np.random.default_rng(0)
    risk, time, event = rng.normal(size=30), rng.integers(1, 9, 30).astype(float), rng.random(30) < 0.6
    expected = -RiskSets(time, event, "breslow").log_likelihood(risk) / event.sum()
    assert cox_loss(*map(torch.tensor, (risk, time, event))).item() == pytest.approx(expected)


def test_attention_averages_within_each_patient():
    outputs = torch.tensor([[1.0, 0], [3, 0], [5, 9], [0, -9]])
    assert attend(outputs, torch.tensor([0, 0, 1, 1]), 2).tolist() == pytest.approx([2, 5], abs=0.02)


def test_padding_does_not_change_a_tiles_output():
    tiles, network = random_tiles([4, 12]), TileRisk(4, 8, 0.5)
    torch.testing.assert_close(tile_outputs(network, tiles)[:1], tile_outputs(network, tiles.select(torch.tensor([0]))))


def test_graph_cox_learns_without_labels_until_the_telling_feature_is_dropped():
    data = noise_cohort(100, folds=2)
    graphs = data.patients.graphs
    time = data.outcomes["time_months"].reindex(graphs.owners["patient_id"], fill_value=40).to_numpy()
    features = graphs.tiles.features.clone()
    features[:, :, 0] += torch.tensor(time / 90)[:, None]
    patients = replace(data.patients, graphs=replace(graphs, tiles=replace(graphs.tiles, features=features)))
    data = replace(data, patients=patients, outcomes=data.outcomes.assign(binary=None, ternary=None))
    assert held_out_c(choose("graph-cox", {"epochs": 25}).predictor, data, 0)[0] > 0.75
    ablated = replace(patients, graphs=patients.graphs.without(["a"]))
    assert held_out_c(choose("graph-cox", {"epochs": 25}).predictor, replace(data, patients=ablated), 0)[0] < 0.6


def test_shuffling_moves_cells_only_within_their_image():
    graphs = noise_cohort().patients.graphs
    graphs = replace(
        graphs, owners=graphs.owners.assign(tile_id=graphs.owners["patient_id"] + "#" + graphs.owners["tile_id"])
    )
    both = [each.tiles.read(torch.arange(len(each.tiles))) for each in (graphs, graphs.shuffled(0))]
    before, after = (tiles.features[tiles.is_cell][:, 0].numpy() for tiles in both)
    owners = graphs.owners["patient_id"].repeat(graphs.tiles.sizes.numpy())
    assert (before != after).mean() > 0.8
    assert sorted(zip(owners, before, strict=True)) == sorted(zip(owners, after, strict=True))
