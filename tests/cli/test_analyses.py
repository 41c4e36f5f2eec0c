"""One simulated study, in which cytotoxic cells inside the tumour protect, taken through the Python API."""

import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from mlflow import MlflowClient

import oncomart
from benchmarks.planted import CYTOTOXIC, TUMOUR, in_form, simulate_outcomes, simulate_tissue
from cli import analyses, console
from cli.report import drivers, tissue_maps
from cli.report.page import Sources
from models_ml import planning
from models_ml.outside import load_plugins
from models_ml.tracking import Tracker
from tests.documented import python_examples
from tests.studies import OS, write_config
from warehouse.study import Study

TRUTH, CORES = simulate_tissue(30, 81, 600)
NETWORK = {"width": 8, "epochs": 2}
MODELS = [
    "signature",
    {"name": "sage", "fewest_per_class": 3, **NETWORK},
    {"name": "graph-cox", **NETWORK},
    {"name": "tuned", "model": "composition", "trials": 2},
    {"name": "nomogram", "scores": ["signature", {"name": "lasso-cox", "inner_folds": 3}], "inner_folds": 2},
]
UNFOLLOWED = "SIM-081"


def write_cells(path, core, change=lambda table: table):
    path.parent.mkdir(exist_ok=True)
    x, y = core.positions_um.T
    change(in_form(core.measurements, "types").assign(x=x, y=y)).to_csv(path, index=False)


def write_planted(folder):
    for name in ("plugins", "scans"):
        (folder / name).mkdir(parents=True)
    for number, code in enumerate(python_examples("plugins.md")):
        (folder / "plugins" / f"example_{number}.py").write_text(code)
    outcomes = simulate_outcomes(-2 * TRUTH["infiltration"], 0).drop(UNFOLLOWED)
    clinical = pd.DataFrame(
        {"months": outcomes["time_months"], "status": outcomes["event"].map({True: "dead", False: "alive"})}
    )
    clinical = clinical.reindex(TRUTH.index).assign(stage=["I", "II", "III"] * 27, age=range(20, 101))
    clinical.to_csv(folder / "clinical.csv")
    for number, (patient, core) in enumerate(CORES.items()):
        write_cells(folder / "cells" / f"{patient}.csv", core)
        np.savetxt(folder / "scans" / f"{patient}.txt", [number, number + 2])
    cohort = {"path": "clinical.csv", "patient": "patient_id", "endpoints": {"os": OS}}
    config = {
        "simulated": True,
        "clinical": [cohort | {"stage": {"group": "stage"}, "covariates": ["age"]}],
        "cells": [{"path": "cells/*.csv", "x": "x", "y": "y", "microns_per_pixel": 1}],
        "extractors": [{"name": "histogram", "path": "scans/*.txt"}],
        "validation": {"folds": 3},
        "evaluation": {"resamples": 200},
    }
    write_config(folder, config | {"models": MODELS})


@pytest.fixture(scope="module")
def trained(tmp_path_factory, worker_id):
    shared = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    folder = shared / "planted"
    with FileLock(shared / "planted.lock"):
        if not folder.exists():
            write_planted(folder)
            oncomart.Study(folder).train("signature", "sage", "graph-cox", "composition-tuned", "nomogram")
    return folder


@pytest.fixture
def study(trained, tmp_path):
    yield oncomart.Study(shutil.copytree(trained, tmp_path / "study"))
    load_plugins(None)


def report_files(study, module, folder):
    opened = Study(study.folder)
    with opened.connect() as connection:
        return [part.files["svg"] for part in module.section(Sources(opened, connection, [], folder)).parts]


def test_outside_plugins_reach_the_marts(study):
    assert study.sql("select n from model_comparison where model = ?", "sage")["n"].tolist() == [80]
    votes = study.sql("select sum(votes_short + votes_long) from patient_predictions where model = 'sage'").iloc[0, 0]
    assert votes == study.sql("select sum(tile_count) from images where patient_id != ?", UNFOLLOWED).iloc[0, 0]
    extracted = study.sql("from patient_features where feature_set = 'histogram' and patient_id = 'SIM-005'")
    assert extracted.set_index("feature")["value"].to_dict() == {"mean": 5, "spread": 1}
    with pytest.raises(oncomart.StudyError, match="read-only"):
        study.sql("drop table patients")


def test_an_edited_plugin_is_out_of_date_and_its_run_is_refused(study):
    def out_of_date():
        load_plugins(study.folder)
        opened = Study(study.folder)
        return [choice.name for choice in planning.out_of_date(opened, planning.listed_models(opened.config), "os")]

    assert out_of_date() == []
    plugin = study.folder / "plugins" / "example_0.py"
    plugin.write_text(plugin.read_text().replace(".relu()", ".tanh()"))
    assert out_of_date() == ["sage"]
    with pytest.raises(oncomart.StudyError, match="code of sage has changed"):
        study.predict("sage")


def test_each_trial_is_a_child_run(study, capsys):
    console.print_search(Study(study.folder), "composition-tuned", "os")
    assert "final model: penalty=" in capsys.readouterr().out
    trials = study.sql("from tuning_trials")
    assert trials.groupby("fold", dropna=False)["is_chosen"].agg(["size", "sum"]).to_numpy().tolist() == [[2, 1]] * 4
    client = MlflowClient(Tracker(Study(study.folder)).uri)
    children = client.search_runs(["0"], f"tags.mlflow.parentRunId = '{trials['run_id'][0]}'")
    assert sum("search_loss" in child.data.metrics and "penalty" in child.data.params for child in children) == 8


def test_explain_points_at_the_planted_contact_and_at_its_cells(study):
    patient = TRUTH["infiltration"].abs().drop(UNFOLLOWED).idxmin()
    strongest = study.explain("signature", patients=[patient]).iloc[0]
    assert "contact" in strongest["feature"]
    assert "cytotoxic" in strongest["feature"]
    assert strongest["higher_is"] == ("better" if "tumour" in strongest["feature"] else "worse")

    risks = pd.read_csv(study.folder / "analyses" / f"simulated_map_signature_os_{patient}.csv")["risk"]
    held_out = study.sql("select risk from patient_predictions where model = 'signature' and patient_id = ?", patient)
    assert risks.mean() == pytest.approx(held_out.iloc[0, 0])
    core = CORES[patient]
    is_near = np.linalg.norm(core.positions_um[:, None] - core.positions_um, axis=2) <= 20
    tumour_around, is_cytotoxic = is_near @ (1.0 * (core.types == TUMOUR)), core.types == CYTOTOXIC
    inside, outside = is_cytotoxic & (tumour_around >= 4), is_cytotoxic & (tumour_around == 0)
    assert risks[inside].mean() + 3 < risks[~is_cytotoxic].mean() < risks[outside].mean() - 3


@pytest.mark.parametrize("model", ["sage", "graph-cox"])
def test_a_networks_map_has_a_risk_for_each_tile(study, model):
    assert study.explain(model, patients="SIM-001")["weight"].isna().all()
    risks = pd.read_csv(study.folder / "analyses" / f"simulated_map_{model}_os_SIM-001.csv")["risk"]
    assert risks.nunique() == study.sql("select tile_count from images where patient_id = 'SIM-001'").iloc[0, 0]


def test_ablation_finds_that_types_and_their_arrangement_matter(study, tmp_path):
    rows = study.ablate("signature", seeds=2).set_index("variant")
    c_index = study.sql("select c_index from model_comparison where model = 'signature'").iloc[0, 0]
    assert rows.loc["all features", "c_index"] == pytest.approx(c_index, abs=0.02)
    assert rows.loc["positions shuffled", "c_change_high"] < -0.1
    assert rows.loc["without cell_type", "c_change_high"] < 0
    assert abs(rows.loc["without morphology", "c_change"]) < 0.03
    assert "figures/simulated-ablation-signature-os.svg" in report_files(study, drivers, tmp_path)


def test_framelet_energies_add_up_to_the_variance(study, tmp_path):
    analyses.framelets(Study(study.folder), None, [], [], 3)
    energy = study.sql("from framelet_energy where patient_id = 'SIM-007' and feature = 'nucleus_area_um2'")
    assert sorted(energy["band"]) == ["high 1", "high 2", "high 3", "low"]
    assert energy["energy"].sum() == pytest.approx(
        CORES["SIM-007"].measurements["nucleus_area_um2"].var(ddof=0), rel=1e-5
    )
    assert report_files(study, tissue_maps, tmp_path) == ["figures/simulated-framelets.svg"]


def test_new_files_get_the_risk_that_the_same_patient_gets_inside_the_study(study, tmp_path):
    inside = study.predict("nomogram").set_index("patient_id")
    assert inside.index.tolist() == [UNFOLLOWED]
    assert pd.read_csv(max((study.folder / "predictions").iterdir()))["patient_id"].tolist() == [UNFOLLOWED]

    core, new = CORES[UNFOLLOWED], tmp_path / "new"
    write_cells(new / "same.csv", core)
    write_cells(new / "=pixels.csv", core, lambda table: table.assign(nucleus_area_um2=4 * table["nucleus_area_um2"]))
    for name in ("same", "=pixels"):
        np.savetxt(new / f"{name}.txt", [80, 82])
    pd.DataFrame({"patient_id": ["same", "=pixels", "no cells"], "stage": "III", "age": 100}).to_csv(
        tmp_path / "new.csv"
    )
    files = {"cells": f"{new}/*.csv", "clinical": tmp_path / "new.csv", "features": {"histogram": f"{new}/*.txt"}}
    found = study.predict("nomogram", output=tmp_path / "risks.csv", **files).set_index("patient_id")
    assert found.loc["same", "risk"] == pytest.approx(inside["risk"].iloc[0])
    assert "mean: nucleus_area_um2 is" in found.loc["=pixels", "flags"]
    assert found.loc["no cells", ["risk", "risk_group"]].isna().all()
    assert study.sql("select bool_and(is_current) from runs").iloc[0, 0]
    assert "'=pixels" in (tmp_path / "risks.csv").read_text(encoding="utf-8")


def test_a_lacking_cell_type_counts_as_zero_and_a_wrong_scale_is_flagged(study, tmp_path):
    write_cells(tmp_path / "new" / "N1.csv", CORES[UNFOLLOWED], lambda table: table[table["cell_type"] != "cytotoxic"])
    found = study.predict("graph-cox", cells=f"{tmp_path}/new/*.csv", microns_per_pixel=2).iloc[0]
    assert np.isfinite(found["risk"])
    assert "cell_type=cytotoxic is 0 (" in found["flags"]
    assert "density is" in found["flags"]


def test_mistakes_are_refused(study, tmp_path):
    write_cells(
        tmp_path / "new" / "N1.csv", CORES[UNFOLLOWED], lambda table: table.rename(columns={"nucleus_area_um2": "Ki67"})
    )
    for call, message in [
        (lambda: study.predict(cells=f"{tmp_path}/new/*"), r"training: 'nucleus_area_um2'\n.*new data: 'Ki67'"),
        (lambda: study.predict(cells=f"{study.folder}/cells/SIM-001.csv"), "was trained on 'SIM-001'"),
        (lambda: study.predict("nomogram", cells="x"), "--features histogram=FILE"),
        (lambda: study.explain("signatur"), "Did you mean 'signature'"),
        (lambda: study.explain(patients=["nobody"]), "no cells of a patient 'nobody'"),
        (lambda: study.ablate("stage"), "does not use cells"),
        (lambda: study.tune("signature"), "nothing left to search"),
    ]:
        with pytest.raises(oncomart.StudyError, match=message):
            call()
