import numpy as np
import pytest
from lifelines.utils import concordance_index

from warehouse.statistics.concordance import harrell_c, resample_counts, weighted_c


def test_ties_on_paper():
    # Comparable: a-b (an event and a censoring at one time), a-c and a-d. a-c ties in risk, and a-d is wrong.
    time, event = np.array([1, 1, 2, 2]), np.array([True, False, True, True])
    assert harrell_c(time, event, np.array([2, 1, 2, 3])) == 1.5 / 3


def test_no_comparable_pair_gives_no_number():
    assert np.isnan(harrell_c(np.array([1, 2]), np.array([False, True]), np.array([1, 2])))


def test_each_resample_equals_lifelines_on_those_patients():
    rng = np.random.default_rng(0)
    time, event, risk = rng.integers(0, 30, 900), rng.random(900) < 0.7, rng.integers(0, 9, 900)
    counts = resample_counts(900, 3)
    drawn = [np.repeat(np.arange(900), column.astype(int)) for column in counts.T]
    expected = [concordance_index(time[index], -risk[index], event[index]) for index in drawn]
    assert weighted_c(time, event, risk, counts) == pytest.approx(expected, abs=1e-12)
