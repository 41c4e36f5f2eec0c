import duckdb
import pandas as pd
import pytest

from tests.sql import run_models
from warehouse.errors import StudyError
from warehouse.labels import require_enough_labels


def check(times, events, scheme="binary", eligible=range(99)):
    outcomes = pd.DataFrame({"patient_id": range(len(times)), "endpoint": "os", "time_months": times, "event": events})
    with duckdb.connect() as connection:
        connection.register("labels", run_models(["labels"], {"outcomes": outcomes})["labels"])
        for name in ("outcomes", "splits"):
            connection.register(name, outcomes)
        require_enough_labels(connection, "os", scheme, 10, eligible)


def test_late_events_get_later_thresholds():
    with pytest.raises(StudyError, match=r"too few early events.*3 short, 32 long.*\[60, 72\].*15 short, 20 long"):
        check([5] * 3 + [55] * 12 + [80] * 20, [True] * 15 + [False] * 20)


def test_too_few_events_get_no_thresholds():
    with pytest.raises(StudyError, match="No thresholds give that many"):
        check([5] * 3 + [80] * 20, [True] * 3 + [False] * 20)


def test_short_follow_up_gets_an_earlier_horizon():
    with pytest.raises(StudyError, match=r"horizon of 60 months.*12 short, 0 long.*\{horizon: 36\}.*12 short, 20 long"):
        check([36] * 32, [True] * 12 + [False] * 20, "horizon")


def test_only_patients_whom_the_model_can_score_count():
    cohort = [5] * 10 + [80] * 20, [True] * 10 + [False] * 20, "horizon"
    check(*cohort)
    with pytest.raises(StudyError, match="9 short, 20 long"):
        check(*cohort, eligible=range(1, 30))
