"""A simulated study of patient-level tables, from its files to its report."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index

from tests.studies import OS, edit_csv, query, succeed, value, write_config
from warehouse.build import build
from warehouse.study import Study

ROOT = Path(__file__).parents[2]
PATIENTS = 240
LOCKED = [f"P{number}" for number in range(200, PATIENTS)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("tables"), np.random.default_rng(0)
    features = pd.DataFrame(rng.normal(size=(PATIENTS, 8)), columns=["planted", *"bcdefgh"])
    stage, is_treated = rng.integers(1, 5, PATIENTS), rng.random(PATIENTS) < 0.5
    death = 45 * rng.exponential(size=PATIENTS) / np.exp(0.5 * (stage - 2.5) + features["planted"])
    seen = rng.uniform(30, 100, PATIENTS)
    table = features.assign(id=[f"P{number}" for number in range(PATIENTS)], mine=features["planted"] + features["b"])
    table = table.assign(months=np.minimum(death, seen).round(), status=np.where(death < seen, "dead", "alive"))
    table = table.assign(relapse=(table["months"] * 0.7).round().mask(table.index < 5), stage=stage)
    table = table.assign(age=rng.integers(40, 85, PATIENTS), sex=rng.choice(["F", "</script>$x^$"], PATIENTS))
    table = table.assign(chemo=np.where(is_treated, "yes", "no"), slide=rng.choice(list("ABCD"), PATIENTS))
    table.to_csv(folder / "table.csv", index=False)
    source = {"path": "table.csv", "patient": "id"}
    clinical = source | {"endpoints": {"os": OS, "dfs": OS | {"time": "relapse"}}, "stage": {"group": "stage"}}
    clinical |= {"covariates": ["age", "sex"], "batch": "slide"}
    clinical["treatment"] = {"column": "chemo", "treated_values": "yes", "untreated_values": "no"}
    config = {"simulated": True, "clinical": clinical, "scores": source | {"name": "mine", "risk": "mine"}}
    config["features"] = source | {"name": "shape", "columns": list(features)}
    config["validation"] = {"hold_out": "batches", "test_patients": LOCKED}
    config["evaluation"] = {"horizons_months": [12, 36, 240], "resamples": 200}
    write_config(folder, config | {"models": ["lasso-cox", {"name": "nomogram", "scores": "lasso-cox"}]})
    succeed("run", "--study", folder)
    return folder


@pytest.fixture(scope="module")
def page(study):
    return BeautifulSoup((study / "report" / "index.html").read_text(encoding="utf-8"), "html.parser")


def test_every_model_is_evaluated_on_every_endpoint_and_cohort(study):
    results = query(study, "from model_comparison").set_index(["model", "endpoint", "cohort"]).sort_index()
    assert len(results) == 4 * 2 * 2
    assert results.loc["nomogram", "n"].to_dict() == {
        ("os", "main"): 200,
        ("dfs", "main"): 195,
        ("os", "main (locked test)"): 40,
        ("dfs", "main (locked test)"): 40,
    }
    assert results.query("endpoint == 'os' and cohort == 'main'")["adds_to_stage"].dropna().tolist() == [True] * 3
    assert results["is_cross_validated"].groupby("model").any().to_dict() == {
        "lasso-cox": True,
        "mine": False,
        "nomogram": True,
        "stage": False,
    }


def test_an_imported_score_is_evaluated_as_it_is(study):
    table = pd.read_csv(study / "table.csv")[:200]
    found = value(
        study, "select c_index from model_comparison where (model, endpoint, cohort) = ('mine', 'os', 'main')"
    )
    assert found == pytest.approx(concordance_index(table["months"], -table["mine"], table["status"] == "dead"))


def test_holms_adjustment(study):
    rows = query(
        study, "from model_comparison where endpoint = 'os' and cohort != 'main' and added_p > 0 order by added_p"
    )
    assert rows["added_p_holm"].tolist() == pytest.approx((rows["added_p"] * [3, 2, 1]).cummax().clip(upper=1).tolist())


def test_batches_are_held_out_whole_and_locked_patients_never_trained_on(study):
    assert (
        value(
            study,
            "select count(distinct (fold, batch)) from patient_predictions "
            "join patients using (patient_id) where fold > 0",
        )
        == 4
    )
    assert not set(LOCKED) & set(query(study, "from staging.stg_run_split")["patient_id"])
    assert not set(LOCKED) & set(query(study, "from staging.stg_run_references")["patient_id"])


def test_probabilities_are_learnt_without_the_held_out_patients(study):
    table = pd.read_csv(study / "table.csv")[:200].assign(event=lambda rows: rows["status"] == "dead").set_index("id")
    held_out = table["slide"] == "A"
    model = CoxPHFitter().fit(table.loc[~held_out, ["mine", "months", "event"]], "months", "event")
    expected = model.predict_survival_function(table[held_out], times=[36]).iloc[0]
    found = query(study, "from patient_survival where (model, endpoint, horizon_months) = ('mine', 'os', 36)")
    # Ours has a light penalty, and a baseline that follows Efron's rule.
    assert found.set_index("patient_id")["survival"][expected.index].tolist() == pytest.approx(
        expected.tolist(), abs=0.015
    )


def test_the_lasso_finds_the_planted_feature_in_every_fold(study):
    top = query(study, "from feature_selection order by mean_standardised desc").iloc[0]
    assert (top["feature"], top["folds_chosen"], top["folds"]) == ("planted", 4, 4)
    assert 0.3 < top["mean_coefficient"] < 1  # It is 1, less what the penalty and leaving out stage take.


def test_a_horizon_past_follow_up_has_a_reason_and_no_numbers(study, page):
    for mart, column in {"horizon_auc": "auc", "brier_scores": "brier", "decision_curves": "net_benefit"}.items():
        rows = query(study, f"from {mart} where horizon_months = 240")
        assert rows[column].isna().all()
        assert set(rows["note"]) == {"the horizon is past the end of follow-up"}
    assert "There is no survival at 240 months" in page.text


def test_the_report_has_every_section_and_methods_from_the_settings(page):
    sections = {"At fixed times", "Subgroups", "Treatment benefit", "Batches and cores", "Risk plots", "Final models"}
    assert sections <= {link.text for link in page.nav("a")}
    methods = page.find(id="methods").text
    for phrase in (
        "one batch at a time",
        "main (locked test) (n = 40)",
        "200 resamples",
        "12, 36 and 240 months",
        "REMARK",
    ):
        assert phrase in methods
    assert "Observational" in page.find(id="treatment-benefit").text
    assert len(page("script")) == 1


def test_the_printed_formula_gives_the_final_models_scores(study, page):
    formula = re.search(r"Score = (.*?planted.*?)\. Survival", page.find(id="final-models").text)[1]
    table = pd.read_csv(study / "table.csv").set_index("id").loc[LOCKED]
    scores = query(study, "from patient_predictions where model = 'lasso-cox'").set_index("patient_id")["score"]
    assert table.eval(formula.replace("×", "*").replace("−", "-")).tolist() == pytest.approx(
        scores[LOCKED].tolist(), abs=1e-4
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js to run the page's script")
def test_the_calculator_agrees_with_the_table(study, page):
    nomogram = json.loads(page.select_one(".calculator")["data-nomogram"])
    patients = query(
        study,
        """
        select patient_id, risk as "lasso-cox risk", stage_group as stage from patient_predictions
        join patients using (patient_id) where model = 'lasso-cox' and fold is null order by 1
        """,
    ).merge(pd.read_csv(study / "table.csv")[["id", "age", "sex"]], left_on="patient_id", right_on="id")
    values = patients[[variable["name"] for variable in nomogram["variables"]]].to_json(orient="values")
    script = page.script.text.rpartition("document.querySelectorAll")[0]
    script += f"console.log(JSON.stringify({values}.map((each) => calculate({json.dumps(nomogram)}, each).survival)))"
    found = json.loads(subprocess.run(["node"], input=script, capture_output=True, text=True, check=True).stdout)
    table = query(study, "from nomogram_survival where survival is not null").pivot(
        index="patient_id", columns="horizon_months", values="survival"
    )
    assert np.array(found) == pytest.approx(table.loc[patients["patient_id"]].to_numpy())


def test_the_documented_queries_run(study):
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "queries.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(queries) > 5
    for sql in queries:
        assert len(query(study, sql)), sql


def test_marts_are_computed_again_only_for_what_changed(study, tmp_path):
    folder = shutil.copytree(study, tmp_path / "copy")
    with duckdb.connect(folder / "warehouse.duckdb") as connection:
        connection.execute("update horizon_auc set note = 'kept'")
    succeed("train", "clinical", "--study", folder)
    assert set(query(folder, "from horizon_auc where note is distinct from 'kept'")["model"]) == {"clinical"}

    # No model was trained on this endpoint, so none is stale, but every result on it is out of date.
    edit_csv(folder / "table.csv", lambda table: table.assign(relapse=table["relapse"][::-1].to_numpy()))
    build(Study(folder))
    assert value(folder, "select count(*) from runs where is_stale") == 0
    assert value(folder, "select count(*) from horizon_auc where note = 'kept'") == 0
    table = pd.read_csv(folder / "table.csv")[:200].dropna(subset="relapse")
    found = value(
        folder, "select c_index from model_comparison where (model, endpoint, cohort) = ('mine', 'dfs', 'main')"
    )
    assert found == pytest.approx(concordance_index(table["relapse"], -table["mine"], table["status"] == "dead"))


def test_stage_on_the_acrg_cohort_equals_r(public_data, tmp_path):
    shutil.copytree(
        ROOT / "examples" / "gastric_acrg", tmp_path / "study", ignore=shutil.ignore_patterns(".*", "*.duckdb", "runs")
    )
    (tmp_path / "data").symlink_to(public_data)
    succeed("train", "nomogram", "--study", tmp_path / "study")
    results = query(tmp_path / "study", "from model_comparison where endpoint = 'os'").set_index("model")["c_index"]
    assert results["stage"] == pytest.approx(0.6926, abs=5e-5)
    assert results["nomogram"] > results["stage"]
