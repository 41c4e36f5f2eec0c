"""Small versions of benchmarks/validity.py, with bounds as wide as their number of cohorts needs."""

import pytest

from benchmarks.validity import coverage, on_noise


def test_intervals_cover_about_95_percent():
    shares = coverage(600, resamples=300)
    assert shares.between(0.91, 0.98).all(), shares
    assert 0.93 <= shares.mean() <= 0.97


@pytest.mark.parametrize("plugin", ["composition", "lasso-cox"])
def test_noise_seldom_adds_to_stage(plugin):
    assert on_noise(plugin, 60)["adds to stage"] <= 0.05
