import numpy as np

from cli.demo.tissue import arrange
from tests.studies import query, succeed


def test_infiltration_changes_where_cells_are_but_not_how_many():
    (_, excluded), (_, infiltrated) = (arrange(np.random.default_rng(0), 2000, level) for level in (0, 1))
    assert np.bincount(excluded).tolist() == np.bincount(infiltrated).tolist()
    assert (excluded != infiltrated).any()


def test_the_network_finds_the_signal_and_composition_does_not(tmp_path):
    assert "(simulated data)" in succeed("demo", tmp_path)
    results = query(tmp_path, "from model_comparison").set_index("model")
    assert results["adds_to_stage"].dropna().to_dict() == {
        "clinical": False,
        "composition": False,
        "signature": True,
        "gin-topk": True,
    }
    assert results.loc["gin-topk", "c_low"] > 0.55
    assert (tmp_path / "report" / "index.html").exists()
