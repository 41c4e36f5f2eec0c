"""Sentences, cells and labels that would look right if they were wrong."""

import json

import duckdb
import matplotlib
import numpy as np
import pandas as pd
import pytest

from cli import query, wording
from cli.report import horizons, nomogram, style
from cli.report.characteristics import characteristics
from cli.report.methods import event_definitions
from cli.report.panels import hazard_forest
from tests.warehouse.statistics.evaluations import evaluation
from warehouse.config.study import Config
from warehouse.errors import StudyError
from warehouse.statistics.characteristics import cohort_table

RESULT = {"model": "m", "plugin": "p", "n": 90, "n_paired": 90, "events": 40, "adds_to_stage": False}
RESULT |= {"c_index": 0.7, "c_low": 0.6, "c_high": 0.8, "c_stage": 0.65, "c_diff": 0.05}
RESULT |= {"added_p_holm": 0.5, "added_coefficient": 1, "folds": 5, "empty_folds": 0, "has_covariates": False}


def test_a_significant_coefficient_in_the_wrong_direction_is_not_praised():
    claim, figures = wording.verdict(RESULT | {"added_p_holm": 1e-5, "added_coefficient": -1})
    assert claim == "m is not shown to add to stage."
    assert "wrong direction" in figures


def test_a_model_is_set_against_stage_on_the_same_patients():
    assert "C-index 0.70 (0.60 to 0.80) against 0.65 for stage" in wording.verdict(RESULT)[1]
    figures = wording.verdict(RESULT | {"n_paired": 50, "c_diff": -0.05})[1]
    assert "; among the 50 with a stage, 0.60 against 0.65 for stage" in figures


def test_a_gain_that_may_be_the_covariates_and_empty_folds_are_said():
    adds = RESULT | {"adds_to_stage": True}
    assert wording.verdict(adds)[0] == "m adds to stage."
    assert wording.verdict(adds | {"has_covariates": True, "plugin": "clinical"})[0] == "m adds to stage."
    assert "only through its clinical covariates" in wording.verdict(adds | {"has_covariates": True})[0]
    assert wording.verdict(RESULT | {"empty_folds": 2})[1].endswith("an empty model in 2 of 5 folds.")


def test_a_group_that_calibration_cannot_show_is_named():
    groups = pd.DataFrame({"horizon_months": 60, "n": [50, 58], "predicted": [0.2, 0.9], "observed": [0.3, np.nan]})
    benefit = pd.DataFrame({"horizon_months": 60, "threshold": [0.7, 0.8, 0.9], "net_benefit": [0.1, np.nan, np.nan]})
    assert horizons.unfollowed(groups[:1], benefit[:1]) == ""
    text = horizons.unfollowed(groups, benefit)
    assert "60 months has no point for 58 patients with a predicted chance of 0.90" in text
    assert "gaps from a threshold of 0.8," in text


def test_a_number_that_a_cohort_lacks_has_no_median():
    covariates = pd.DataFrame({"count": [12345, 12347, np.nan, np.nan]})
    patients = evaluation([1] * 4, [1] * 4, [1] * 4, [1] * 4, covariates, cohort=list("aabb"), cohort_order=1)
    shown = characteristics(cohort_table(patients).to_pandas()).set_index(" ")
    assert shown.loc["median (IQR)", ["a", "b"]].tolist() == ["12346 (12346 to 12346)", "–"]
    assert shown.loc["missing", "b"] == "2 (100%)"


def test_a_nomograms_ticks_have_their_own_values():
    years = [1998.0, 2000, 2005, 2010, 2015, 2018]
    points = pd.DataFrame({"variable": "year", "level": None, "value": years, "points": 5 * (np.array(years) - 1998)})
    figure = nomogram._draw(points, pd.DataFrame({"hazard_at_no_points": []}))
    assert {"2000", "2005", "2010", "2015"} <= {text.get_text() for text in figure.axes[0].texts}


def test_every_endpoint_is_defined_with_its_parts_and_cohorts():
    def simple(column):
        return {"time": "t", "unit": "days", "event": column, "event_values": ["1"], "censored_values": ["0"]}

    first = {"os": simple("dead"), "dfs": {"first_of": [simple("relapse"), simple("dead")]}}
    cohorts = {"a": first, "b": {"os": simple("status")}}
    clinical = [{"path": "c.csv", "patient": "id", "cohort": name, "endpoints": own} for name, own in cohorts.items()]
    clinical[1]["role"] = "external"
    assert event_definitions(Config.model_validate({"clinical": clinical})) == (
        "os in a: an event is 1 in dead; os in b: an event is 1 in status; "
        "dfs: an event is 1 in relapse, or 1 in dead, whichever came first"
    )


@matplotlib.rc_context(style.SETTINGS)
def test_a_forest_plot_has_room_for_long_text():
    ratios = {"hazard_ratio": [1234.5], "hr_low": 1000.25, "hr_high": 9876.5}
    figure = hazard_forest(pd.DataFrame(ratios | {"name": "W" * 60, "remark": "interaction p < 0.0001" * 2}), "x")
    drawn = figure.get_tightbbox()
    assert all(figure.bbox_inches.contains(*corner) for corner in drawn.corners())


def test_json_loses_no_column_and_stays_valid(capsys):
    with duckdb.connect() as connection:
        query._json(connection, "select [1.5, 'nan'::double] as list, {'a': 2.5} as struct")
        assert json.loads(capsys.readouterr().out) == [{"list": [1.5, None], "struct": {"a": 2.5}}]
        with pytest.raises(StudyError, match="Two columns are called 'risk'"):
            query._json(connection, "select 1 as risk, 2 as risk")
