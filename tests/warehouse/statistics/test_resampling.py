import numpy as np
import pytest
from lifelines import KaplanMeierFitter
from lifelines.utils import concordance_index

from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.discrimination import auc, concordance
from warehouse.statistics.resampling import Resampled
from warehouse.statistics.usefulness import brier, net_benefit, reclassification

RNG = np.random.default_rng(0)
TIME, EVENT, RISK = RNG.integers(0, 30, 700) * 1.0, RNG.random(700) < 0.7, RNG.integers(0, 9, 700) / 10


def test_ties_on_paper():
    # Comparable: a-b (an event and a censoring at one time), a-c and a-d. a-c ties in risk, and a-d is wrong.
    time, event = np.array([1, 1, 2, 2]), np.array([True, False, True, True])
    assert harrell_c(time, event, np.array([2, 1, 2, 3])) == 1.5 / 3


def test_no_comparable_pair_gives_no_number():
    assert np.isnan(harrell_c(np.array([1, 2]), np.array([False, True]), np.array([1, 2])))
    assert np.isnan(harrell_c(np.array([1, 2]), np.array([False, False]), np.array([1, 2])))


def test_harrells_c_equals_lifelines():
    assert harrell_c(TIME, EVENT, RISK) == pytest.approx(concordance_index(TIME, -RISK, EVENT), abs=1e-12)


@pytest.mark.parametrize(
    "statistic",
    [
        lambda sample, risk: concordance(sample, risk, 20)[0],
        lambda sample, risk: concordance(sample, risk, 20)[1],
        lambda sample, risk: auc(sample, risk, 12),
        lambda sample, risk: brier(sample, risk, 12),
        lambda sample, risk: net_benefit(sample, risk > 0.3, 12, 0.3),
        lambda sample, risk: sum(reclassification(sample, risk - 0.4, 12)),
    ],
)
def test_a_resamples_value_is_the_statistic_of_the_patients_drawn(statistic):
    sample = Resampled(TIME, EVENT, 2)
    drawn = [np.repeat(sample.order, counts.astype(int)) for counts in sample.counts.T]
    expected = [statistic(Resampled(TIME[index], EVENT[index], 1), RISK[index])[0] for index in drawn]
    assert statistic(sample, RISK) == pytest.approx(expected, abs=1e-12)
    assert len(set(expected)) == 3


def test_failure_equals_kaplan_meier():
    chosen = RISK > 0.3
    expected = 1 - KaplanMeierFitter().fit(TIME[chosen], EVENT[chosen]).predict(12)
    assert Resampled(TIME, EVENT, 1).failure(12, chosen)[1][0] == pytest.approx(expected)


def test_reclassification_without_censoring_is_a_count():
    # Of four events, two move up and one down. Of two non-events, one moves down.
    sample = Resampled(np.array([1.0, 2, 3, 4, 20, 20]), np.ones(6, bool), 1)
    events, others = reclassification(sample, np.array([1, 1, -1, 0, -1, 0]), 12)
    assert (events[0], others[0]) == pytest.approx((1 / 4, 1 / 2))
