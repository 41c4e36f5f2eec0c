import numpy as np
import pytest

from benchmarks.planted import as_study, feature_tables, simulate_outcomes, simulate_tissue
from models_ml.ablation import held_out_c
from models_ml.folds import FoldRunner
from models_ml.predictors.few_features import single_effects
from models_ml.registry import choose
from warehouse.statistics.partial_likelihood import RiskSets, maximise

PLANTED = {
    "infiltration": ("cytotoxic",),
    "rare contact": ("macrophage", "regulatory"),
    "aggregates": ("cell_type=B",),
    "nuclear variation": ("nucleus_area",),
    "composition": ("share", "macrophage"),
}


@pytest.fixture(scope="module")
def tissue():
    truth, cores = simulate_tissue(20, 172, 3000)
    return truth, feature_tables(cores, "types")


@pytest.mark.parametrize("signal", PLANTED)
def test_the_signature_finds_a_planted_signal_and_names_it(tissue, signal):
    truth, tables = tissue
    data = as_study(tables, simulate_outcomes(1.5 * truth[signal], 0))
    predictor = choose("signature", {}).predictor
    assert held_out_c(predictor, data, 0)[0] > 0.64
    terms = FoldRunner(predictor, data, 0).finalise([]).model.terms().set_index("variable")["standardised"]
    strongest = terms.abs().idxmax()
    assert all(word in strongest.replace("cell mean", "share") for word in PLANTED[signal])
    values = predictor.table(data.patients)[strongest]
    assert np.sign(terms[strongest]) == np.sign(values.corr(truth[signal]))


def test_contacts_sees_arrangement_that_composition_cannot(tissue):
    truth, tables = tissue
    data = as_study(tables, simulate_outcomes(truth["infiltration"], 1))
    contacts, composition = (held_out_c(choose(name, {}).predictor, data, 0)[0] for name in ("contacts", "composition"))
    assert contacts > 0.65 > 0.57 > composition


def test_single_effects_are_barely_shrunk_and_leave_noise_out():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 150))
    x[:, 2] = x[:, 1]
    time, event = rng.exponential(size=400) / np.exp(0.8 * x[:, 0] - 0.6 * x[:, 1]), np.ones(400, bool)
    found, (first, second) = single_effects(x, time, event), maximise(x[:, :2], RiskSets(time, event))[0]
    # As a Cox model that was told which features matter, with the twins sharing their effect.
    assert found[:3] == pytest.approx([first, second / 2, second / 2], abs=0.03)
    assert np.abs(found[3:]).sum() < 0.15
