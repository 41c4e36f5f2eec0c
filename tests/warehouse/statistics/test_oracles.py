"""Against frozen results of R and of dcurves. See tests/oracles."""

import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from lifelines.datasets import load_gbsg2

from models_ml.predictors.design import Design
from models_ml.predictors.lasso_path import cross_validate, lasso_path
from models_ml.predictors.ridge import ridge_path
from tests.warehouse.statistics.evaluations import against_other, evaluation
from warehouse.sql_models import render
from warehouse.statistics import (
    characteristics,
    comparison,
    cox_analyses,
    horizons,
    subgroups,
    survival_curves,
    treatment,
    usefulness,
)
from warehouse.statistics.cox import fit_cox
from warehouse.statistics.kaplan_meier import survival_at
from warehouse.statistics.probabilities import model_baselines
from warehouse.statistics.proportional_hazards import proportional_hazards_p

ORACLES = Path(__file__).parents[2] / "oracles"
R, DCURVES = (json.loads((ORACLES / f"{name}.json").read_text()) for name in ("r", "dcurves"))
DATA = load_gbsg2()
TIME, EVENT = (DATA["time"] / 30.4375).round(), DATA["cens"] == 1
# Tumour grade stands for stage, and the number of positive nodes for the risk.
PATIENTS = evaluation(
    TIME,
    EVENT,
    DATA["pnodes"],
    DATA["tgrade"].str.len(),
    DATA[["age"]],
    is_treated=DATA["horTh"] == "yes",
    probability=1 - np.exp(-0.25 - 0.05 * DATA["pnodes"]),
    other_risk=DATA["tsize"],
)


def agree(found, expected):
    """To 1e-6, of the value itself too where it is small."""
    found, expected = np.ravel(np.array(found, float)), np.ravel(np.array(expected, float))
    np.testing.assert_allclose(found, expected, rtol=1e-5)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-6)


def test_concordance_and_the_test_of_adding_to_stage():
    row = comparison.model_results(PATIENTS, [12, 60]).to_pylist()[0]
    agree([row["c_index"], row["uno_c"], row["added_p"]], [R["harrell_c"], R["uno_c"], R["added_p"]])


def test_kaplan_meier():
    groups = survival_curves.cohort_curves(PATIENTS).to_pandas().query("grouping == 'tnm3'")
    agree(groups[["median_months", "median_low", "median_high"]], R["km_medians"])
    agree(groups["logrank_p"].max(), R["logrank_p"])
    agree([survival_at(own["time_months"], own["event"], 36) for _, own in PATIENTS.groupby("tnm3")], R["km_at_36"])
    agree(
        survival_curves.follow_up(PATIENTS).to_pandas()[["median_months", "median_low", "median_high"]], R["follow_up"]
    )


def test_cox_and_proportional_hazards():
    terms = (
        cox_analyses.cox_results(PATIENTS)
        .to_pandas()
        .query("analysis == 'risk + stage + covariates'")
        .iloc[[1, 2, 0, 3]]
    )
    agree(terms[["coefficient", "standard_error", "p"]], R["cox"])
    agree(terms["apparent_c_index"].max(), R["cox_concordance"])
    by_covariate, overall = proportional_hazards_p(
        fit_cox(TIME, EVENT, DATA[["tgrade", "pnodes", "age"]].astype({"tgrade": "category"}))
    )
    agree([*by_covariate.values(), overall], R["zph_p"])


def test_interactions():
    agree(
        subgroups.subgroup_effects(PATIENTS).to_pandas().query("variable == 'tnm3'")["interaction_p"].max(),
        R["subgroup_interaction_p"],
    )
    high = (
        treatment.treatment_benefit(PATIENTS, []).to_pandas().query("stages == 'all stages' and risk_group == 'high'")
    )
    agree(high["hazard_ratio"], R["treatment_hr_in_high"])
    agree(high["interaction_p"], R["treatment_interaction_p"])


def test_auc_at_a_horizon():
    row = horizons.horizon_auc(PATIENTS).to_pandas().iloc[0]
    agree(row[["auc", "wilcoxon_p"]], [R["auc"], R["wilcoxon_p"]])
    agree(row[["plain_auc", "plain_auc_low", "plain_auc_high"]], R["plain_auc"])
    agree(row[["sensitivity", "specificity", "precision"]], R["rates"])
    curve = horizons.horizon_roc(PATIENTS).to_pandas()
    agree(np.trapezoid(curve["true_positive_rate"], curve["false_positive_rate"]), R["auc"])
    agree(against_other(PATIENTS, [36]).to_pandas().query("metric == 'plain_auc'")["p"], R["delong_p"])


def test_two_models_are_compared_on_the_patients_whom_both_scored():
    some = PATIENTS.assign(risk=PATIENTS["risk"][:600], other_risk=PATIENTS["other_risk"][100:])
    found = against_other(some, [36])
    assert found.equals(against_other(PATIENTS[100:600], [36]))
    assert found["n"][0].as_py() == 500
    assert not against_other(some.assign(risk=some["risk"][:100]), [36])


def test_brier_score():
    agree(usefulness.brier_scores(PATIENTS).to_pandas()[["brier_null", "brier"]], R["brier"])


def test_decision_curves():
    curves = usefulness.decision_curves(PATIENTS).to_pandas().set_index("threshold").loc[DCURVES["thresholds"]]
    agree(curves["net_benefit"], DCURVES["probability"])
    agree(curves["treat_all"], DCURVES["all"])


def test_characteristics():
    p = characteristics.risk_group_table(PATIENTS).to_pandas().groupby("variable")["p"].max()
    agree(p[["age", "stage"]], [R["kruskal_p"], R["chi_squared_p"]])


def test_the_nomogram_with_its_penalty_off():
    table = DATA[["pnodes", "age"]].assign(tgrade=pd.Categorical(DATA["tgrade"], ordered=True))
    design = Design.learn(table)
    coefficients = ridge_path(design.matrix(table), TIME.to_numpy(), EVENT.to_numpy(), np.array([1e-9]))[:, 0]
    scores = PATIENTS.assign(score=design.matrix(table) @ coefficients, repeat=1, fold=np.nan)
    tables = {
        "model_terms": design.terms(coefficients).assign(run_id="x", model="x", endpoint="x"),
        "runs": pd.DataFrame({"run_id": ["x"], "plugin": "nomogram"}),
        "model_baselines": model_baselines(scores, [12, 36, 60]),
        "stg_run_references": scores,
        "stg_run_scores": scores[:0].astype({"patient_id": "string", "run_id": "string"})[
            ["run_id", "patient_id", "fold", "score"]
        ],
    }
    with duckdb.connect() as connection:
        for name, frame in tables.items():
            connection.register(name, frame)
        for model in ("int_nomogram_axes", "nomogram_points", "nomogram_scale", "nomogram_survival"):
            connection.execute(f"create table {model} as {render(model)}")
        survival = connection.sql(
            "select survival from nomogram_survival order by patient_id, horizon_months limit 15"
        ).df()
        points = connection.sql("from nomogram_points order by level, value").df()
    agree(survival, R["rms_survival"])
    agree(points.query("variable == 'tgrade'")["points"], R["rms_points"]["tgrade"])
    agree(points.query("variable == 'pnodes' and value in (1, 10, 51)")["points"], R["rms_points"]["pnodes"])
    agree(points.query("variable == 'age' and value in (21, 50, 80)")["points"], R["rms_points"]["age"])


def test_the_lasso_path_and_its_cross_validation():
    x, expected = DATA[["age", "tsize", "pnodes", "progrec", "estrec"]].to_numpy(float), R["lasso"]
    path = lasso_path(x, TIME.to_numpy(), EVENT.to_numpy(), np.array(expected["penalties"]))
    deviation = x.std(axis=0)[:, None]
    assert path.coefficients * deviation == pytest.approx(np.array(expected["coefficients"]) * deviation, abs=1e-3)

    searched = cross_validate(x, TIME.to_numpy(), EVENT.to_numpy(), np.arange(1, len(x) + 1) % 5)
    assert searched.penalties[:20] == pytest.approx(expected["penalties"][:20], rel=1e-6)
    assert searched.deviance[:20] == pytest.approx(expected["deviance"][:20], abs=1e-3)
    assert searched.penalties[searched.best(within_one_error=False)] == pytest.approx(expected["min"])
    assert searched.penalties[searched.best(within_one_error=True)] == pytest.approx(expected["one_se"])
