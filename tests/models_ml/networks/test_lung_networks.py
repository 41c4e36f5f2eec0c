import copy

import pytest
import torch
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

from benchmarks.stock_sage import StockSage, as_graphs, lung_adjacency
from models_ml.networks.lung.fitting import Examples, Schedule, fit_patients
from models_ml.networks.lung.reduction import Reduction
from models_ml.networks.lung.sage import SageNetwork, dropped


def stock_logits(stock, graph):
    """PyG's LSTM runs on over zeros to the largest degree that it is given, so it is given one degree at a time."""
    x, edges = graph.x, graph.edge_index
    degrees = torch.bincount(edges[1], minlength=len(x))
    for convolution, after in zip(stock.convolutions, stock.after, strict=True):
        rows = []
        for node, degree in enumerate(degrees):
            own = torch.stack([edges[0, edges[1] == node], torch.zeros(degree, dtype=torch.long)])
            rows.append(convolution((x, x[[node]]), own, size=(len(x), 1)))
        x = after(torch.cat(rows))
    return stock.output(x.mean(0))


def in_our_layout(stock, value=lambda parameter: parameter):
    found = {f"output.{name}": value(each) for name, each in stock.output.named_parameters()}
    for number, (layer, after) in enumerate(zip(stock.convolutions, stock.after, strict=True)):
        own = {f"lstm.{name[:-3]}": value(each) for name, each in layer.aggr_module.lstm.named_parameters()}
        own |= {f"norm.{name}": value(each) for name, each in after[2].named_parameters()}
        own["linear.weight"] = torch.cat([value(layer.lin_r.weight), value(layer.lin_l.weight)], dim=1)
        own["linear.bias"] = value(layer.lin_l.bias)
        found |= {f"blocks.{number}.{name}": each for name, each in own.items()}
    return found


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
@pytest.mark.parametrize("is_ring", [False, True])
def test_outputs_and_gradients_equal_pygs(dtype, is_ring):
    """In a ring every degree is 2, so PyG pads nothing, and its whole network is the oracle as it stands."""
    torch.manual_seed(0)
    features, labels = torch.randn(3, 10, 6, dtype=dtype), torch.tensor([1, -2, 0.5], dtype=dtype)
    ring = torch.eye(10, dtype=torch.bool).roll(1, 0).expand(3, 10, 10)
    adjacency = ring | ring.mT if is_ring else lung_adjacency(3)
    stock, ours = StockSage(6, 8, 3, 0).to(dtype), SageNetwork(6, 8, 3, 0, 0).to(dtype)
    ours.load_state_dict(in_our_layout(stock))
    graphs = as_graphs(features, adjacency, labels)
    expected = torch.cat([stock(graph) if is_ring else stock_logits(stock, graph) for graph in graphs])
    found = ours(features, adjacency, features[:, 0, :0])
    torch.testing.assert_close(found, expected)
    (expected @ labels).backward()
    (found @ labels).backward()
    gradients = {name: each.grad for name, each in ours.named_parameters()}
    tolerance = {"rtol": 1e-3, "atol": 1e-4} if dtype == torch.float32 else {}
    torch.testing.assert_close(gradients, in_our_layout(stock, lambda parameter: parameter.grad), **tolerance)


def test_dropout_drops_its_share_of_each_column_and_keeps_the_mean():
    torch.manual_seed(0)
    found = dropped(torch.ones(20_001, 8), 0.2)
    assert (found == 0).float().mean(0).tolist() == pytest.approx([0.2] * 8, abs=0.01)
    assert found.mean() == pytest.approx(1, abs=0.01)


def test_a_patient_with_more_neighbours_does_not_change_anothers_logit():
    torch.manual_seed(0)
    network, features, adjacency = SageNetwork(6, 8, 2, 0.5, 0).eval(), torch.randn(2, 10, 6), lung_adjacency(2)
    network.output.reset_parameters()
    adjacency[1] = ~torch.eye(10, dtype=torch.bool)
    together = network(features, adjacency, features[:, 0, :0])
    torch.testing.assert_close(network(features[:1], adjacency[:1], features[:1, 0, :0]), together[:1])


@pytest.mark.parametrize("graphs", [2, 5], ids=["more features than nodes", "fewer"])
def test_the_reduction_is_ridge_regression_on_principal_scores(graphs):
    torch.manual_seed(0)
    features = torch.randn(graphs, 10, 30, dtype=torch.float64) * torch.arange(1, 31) + 99 * torch.rand(10, 30)
    x = (features - features.mean(0)).flatten(0, 1).numpy()
    x = x / x.std(axis=0)
    scores = PCA(4).fit_transform(x)
    expected = Ridge(len(x) * 0.5 * 30).fit(x, scores / scores.std(axis=0)).predict(x)
    with_constant = torch.cat([features, torch.full((graphs, 10, 1), 0.1)], dim=2)
    found = Reduction.learn(with_constant, 4, ridge=0.5).apply(with_constant)
    assert abs(found - found.mean(0)).flatten(0, 1).numpy() == pytest.approx(abs(expected))


def test_the_reduction_tells_the_nodes_apart_even_where_the_encoder_does_not():
    features = torch.randn(30, 1, 20).expand(30, 10, 20)
    assert len(Reduction.learn(features, 12, ridge=0.5).apply(features)[0].unique(dim=0)) == 10


def test_the_learning_rate_falls_on_plateaus_and_the_best_epoch_is_kept():
    """The validation labels are the opposite of the training ones, so the first epoch stays the best."""
    x, y = torch.tensor([[1.0], [-1.0]]), torch.tensor([1.0, 0.0])
    start = torch.nn.Sequential(torch.nn.Linear(1, 1, bias=False), torch.nn.Flatten(0))
    torch.nn.init.zeros_(start[0].weight)
    parts, rates = [Examples([x], labels, torch.ones(2)) for labels in (y, 1 - y)], []
    schedule = Schedule(0.01, 1e-5, 0, 2, 50, 50, torch.device("cpu"), seed=0)
    fit = fit_patients(lambda: copy.deepcopy(start), schedule, *parts, lambda _, m: rates.append(m["learning_rate"]))
    assert rates == pytest.approx([0.01] * 12 + [1e-3] * 11 + [1e-4] * 11 + [1e-5] * 16)
    assert (fit.epoch, fit.network[0].weight.item()) == (1, pytest.approx(0.01))
