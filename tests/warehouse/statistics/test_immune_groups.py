import json
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.sql import run_models
from tests.studies import load_raw, write_study
from warehouse.config.genes import ExpressionSource
from warehouse.expression_marts import expression_levels, refreshed_with_expression
from warehouse.statistics.immune_groups import checkpoint_correlations, differential_expression, group_fractions
from warehouse.statistics.moderated_t import moderated_t

LIMMA = json.loads((Path(__file__).parents[2] / "oracles" / "limma.json").read_text())
PATIENTS = [f"P{number}" for number in range(1, 13)]
RISK = np.linspace(-1, 1, 12)
ABOUT = {"evaluation_key": "k", "run_id": "r", "model": "m", "trained_on": "os", "cohort": "a"}
GROUPS = pd.DataFrame(ABOUT | {"patient_id": PATIENTS, "risk": RISK, "risk_group": np.where(RISK > 0, "high", "low")})
GENES = ["CD274", "Pdcd1", "SMALL", "FLAT"]
LEVELS = pd.DataFrame(np.random.default_rng(0).normal(14, 0.1, (12, 4)), PATIENTS, GENES)
LEVELS += np.outer(RISK > 0, [2, -3, 1, 0])


def settings(**stated):
    return ExpressionSource(path="rna.csv", **stated)


def differences(groups=GROUPS, levels=LEVELS, **stated):
    return differential_expression(groups, levels, settings(**stated)).to_pandas().set_index("gene")


@pytest.mark.parametrize("name", ["complete", "gaps", "equal"])
def test_the_moderated_t_is_limmas(name):
    case = LIMMA[name]
    levels, is_high = np.array(case["levels"], float).T, np.array(case["is_high"], bool)
    found = moderated_t(levels[is_high], levels[~is_high])
    for column in ("log_fold_change", "mean_level", "t", "df", "p", "q"):
        expected = np.array(case[column], float)
        np.testing.assert_allclose(found[column], expected, 1e-6, 0 if column in "pq" else 1e-12, err_msg=column)


def test_a_gene_has_to_pass_both_thresholds():
    assert differences()["change"].tolist() == ["up", "down", None, None]
    assert differences(min_log_fold_change=0.5)["change"].tolist() == ["up", "down", "up", None]
    assert differences(max_adjusted_p=1e-200)["change"].isna().all()


@pytest.mark.parametrize(("levels", "scale"), [(2**LEVELS - 1, None), (LEVELS * np.log10(2), "log10")])
def test_every_scale_is_made_log2(levels, scale):
    np.testing.assert_allclose(
        differences(levels=levels, scale=scale)[["t", "log_fold_change"]], differences()[["t", "log_fold_change"]]
    )
    found, expected = (
        checkpoint_correlations(GROUPS, each, settings(scale=stated)).to_pandas()["r"]
        for each, stated in ((levels, scale), (LEVELS, None))
    )
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("groups", "levels", "note"),
    [
        (GROUPS.assign(risk=0.0, risk_group="low"), LEVELS, "the score is the same for every patient"),
        (GROUPS, LEVELS[:8], "2 high and 6 low"),
        (GROUPS, LEVELS - LEVELS.mean(), "centred on zero"),
        (GROUPS, LEVELS * np.log(2), "State its `scale`"),
    ],
)
def test_where_there_is_no_test_one_row_says_why(groups, levels, note):
    (found,) = differences(groups, levels)["note"]
    assert note in found


def test_cohorts_are_not_pooled_and_nothing_gives_nothing():
    both = pd.concat([GROUPS, GROUPS.assign(cohort="b", patient_id="X" + GROUPS["patient_id"])])
    found = differences(both, pd.concat([LEVELS, (30 - LEVELS).rename(lambda name: f"X{name}")]))
    assert found.loc["CD274", "change"].tolist() == ["up", "down"]
    for compute in (differential_expression, checkpoint_correlations):
        assert len(compute(GROUPS, pd.DataFrame(), settings())) == len(compute(GROUPS[:0], LEVELS, settings())) == 0


def test_checkpoint_genes_by_symbol_or_protein():
    stated = settings(checkpoint_genes=["PD-L1", "pdcd1", "CD274", "TIM-3"])
    found = checkpoint_correlations(GROUPS[::-1], LEVELS, stated).to_pandas().set_index("gene")
    assert found.index.tolist() == ["CD274", "Pdcd1", "HAVCR2"]
    r = np.corrcoef(RISK, LEVELS["CD274"])[0, 1]
    expected = [
        r,
        *np.tanh(np.arctanh(r) + np.array([-1, 1]) * 1.959964 / 3),
        stats.spearmanr(RISK, LEVELS["CD274"])[0],
    ]
    assert found.loc["CD274", ["r", "r_low", "r_high", "rho"]].tolist() == pytest.approx(expected)
    assert found.loc["HAVCR2", "note"].startswith("not in the expression table")
    assert checkpoint_correlations(GROUPS.assign(risk=0.0), LEVELS, stated)["r"].null_count == 3


def test_samples_on_different_scales_give_no_correlation():
    found = checkpoint_correlations(GROUPS, pd.concat([LEVELS[:9], 2 ** LEVELS[9:]]), settings()).to_pandas()
    assert found["r"].isna().all()
    assert found["note"].str.contains("some samples were logarithms and others not").all()


def test_the_depth_of_sequencing_is_not_taken_for_a_difference():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(np.where(RISK > 0, 900, 300), (4, 12)).T, PATIENTS, GENES)
    (note,) = differences(levels=counts)["note"]
    assert "raw counts" in note
    assert checkpoint_correlations(GROUPS, counts, settings())["r"].null_count == 8
    assert set(differences(levels=counts, scale="linear")["change"]) == {"up"}


def test_fractions_by_group():
    composition = pd.DataFrame({"patient_id": PATIENTS, "T": np.arange(12) / 100, "None": 0.0})
    composition = composition.melt("patient_id", var_name="cell_type", value_name="fraction")
    found = group_fractions(GROUPS, composition).to_pandas().set_index("cell_type")
    # Two of the 924 ways to choose 6 of 12 are as extreme.
    expected = [0.085, 0.025, 2 / 924, 2 / 924, 1]
    assert found.loc["T", ["median_high", "median_low", "p", "q", "r"]].tolist() == pytest.approx(expected)
    assert found.loc["None", "note"] == "it does not vary"
    assert group_fractions(GROUPS[:7], composition)["p"].null_count == 2
    assert len(group_fractions(GROUPS, composition[:0])) == 0


def test_a_patient_is_in_a_group_once_whatever_the_endpoints_and_a_tuned_score_has_groups_too():
    plugins = ["immunoscore", "radiomic-immunoscore", "stage", "tuned"]
    runs = pd.DataFrame({"run_id": plugins, "plugin": plugins, "settings": "{}"})
    runs.loc[3, "settings"] = json.dumps({"model": {"name": "immunoscore"}})
    rows = pd.concat(GROUPS.assign(endpoint=endpoint, run_id=run) for endpoint in ("os", "rfs") for run in plugins)
    labels = pd.DataFrame({"run_id": ["stage"], "patient_id": "P1", "repeat": 1, "kind": "immunoscore", "value": 1.0})
    given = {"evaluated_patients": rows.assign(time_months=1.0, event=True), "runs": runs, "stg_details": labels}
    found = run_models(["immunoscore_patients", "immune_groups"], given, code_digest="a")["immune_groups"]
    assert found["run_id"].value_counts().to_dict() == {"immunoscore": 12, "radiomic-immunoscore": 12, "tuned": 12}
    assert found["evaluation_key"].nunique() == 3


def test_a_study_without_expression_has_an_empty_matrix(tmp_path):
    load_raw(write_study(tmp_path, cells=0))
    with duckdb.connect() as session:
        raw = [session.read_parquet(f"{tmp_path}/.oncomart/raw/{name}.parquet") for name in ("expression", "genes")]
        levels = expression_levels(*raw)
    assert levels.shape == (0, 0)
    assert len(checkpoint_correlations(GROUPS, levels, settings())) == len(differences(levels=levels)) == 0


def test_results_are_kept_until_the_expression_or_its_settings_change(tmp_path):
    session, computed = duckdb.connect(config={"file_search_path": str(tmp_path)}), []

    def compute(groups, *others):
        computed.append(len(groups))
        return differential_expression(groups, *others)

    def refresh(levels, **stated):
        write_study(tmp_path, 12, 0, expression={"path": "rna.csv"} | stated)
        levels.T.to_csv(tmp_path / "rna.csv")
        load_raw(tmp_path)
        raw = [session.read_parquet(f"{tmp_path}/.oncomart/raw/{name}.parquet") for name in ("expression", "genes")]
        session.register("new", refreshed_with_expression("mart", session, session.from_df(GROUPS), raw, compute))
        session.execute("create or replace table mart as from new")
        return dict(session.sql("select gene, change from mart where change is not null").fetchall())

    assert refresh(LEVELS) == refresh(LEVELS) == {"CD274": "up", "Pdcd1": "down"}
    assert refresh(30 - LEVELS) == {"CD274": "down", "Pdcd1": "up"}
    assert refresh(30 - LEVELS, min_log_fold_change=2.5) == {"Pdcd1": "up"}
    assert computed == [12, 0, 12, 12]
    session.close()
