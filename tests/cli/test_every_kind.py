"""One simulated study with cells, slides, chest scans and expression, each of which some patients lack."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from cli.demo.everything import write_everything_demo
from cli.demo.immune import EXPRESSION
from cli.demo.lung import write_chests
from cli.demo.study import CLINICAL
from cli.starter import start_study
from cli.starter_files import MoreFiles
from models_ml.measuring import require_measured_alike
from models_ml.new_files import NewFiles
from models_ml.planning import listed_models
from models_ml.prediction import predict
from models_ml.stored import find_run
from models_ml.study_data import load_study_data
from tests.studies import query, read_config, succeed, value, write_config
from warehouse.errors import StudyError
from warehouse.statistics.concordance import harrell_c
from warehouse.storage import read_json
from warehouse.study import Study

PARTS = ["composition", "morphology", "radiomic-immunoscore", "immunoscore"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The scans are chests, whose tumours are smaller where there are more T cells, and that matters most."""
    folder = tmp_path_factory.mktemp("everything")
    write_everything_demo(folder, patients=72, cells=120)
    expression = pd.read_csv(folder / EXPRESSION, sep="\t", index_col=0)
    scanned = [path.name.removesuffix(".nii.gz") for path in sorted(folder.glob("scans/*"))]
    growth = expression.filter(like="SIMDOWN", axis=0).mean().rank(pct=True).reindex(scanned, fill_value=0.5)
    write_chests(np.random.default_rng(0), folder, growth)
    clinical = pd.read_csv(folder / CLINICAL, index_col=0)
    clinical["OS (months)"] *= np.exp(1.5 - 3 * growth).reindex(clinical.index, fill_value=1)
    clinical.to_csv(folder / CLINICAL)
    models = [
        "composition",
        {"name": "lasso-cox", "as": "morphology", "features": "morphology", "inner_folds": 3},
        "immunoscore",
        "radiomic-immunoscore",
        {"name": "lung-sage", "blocks": 1, "epochs": 5, "fewest_per_class": 3},
        {"name": "nomogram", "scores": PARTS, "inner_folds": 2},
    ]
    settings = {"lung": {"lobes": "approximate", "encoder": "resnet18"}, "models": models}
    settings |= {"radiomics": {"filters": "none", "resample_mm": 3}, "validation": {"folds": 3}}
    settings["evaluation"] = {"horizons_months": 60, "resamples": 200}
    write_config(folder, read_config(folder) | settings)
    succeed("run", "--study", folder)
    return folder


def test_every_model_is_judged_on_the_patients_that_all_share(study):
    own = query(study, "from model_comparison").set_index("model")["n"].to_dict()
    assert own == dict.fromkeys([*PARTS, "lung-sage"], 66) | {"stage": 72, "nomogram": 48}
    shared = query(study, "from shared_comparison").set_index("model")
    assert shared["n"].to_dict() == dict.fromkeys(own, 48)
    rows = query(study, "from evaluated_patients").pivot(index="patient_id", columns="model", values="risk").dropna()
    outcomes = query(study, "from outcomes").set_index("patient_id").loc[rows.index]
    for model, risks in rows.items():
        expected = harrell_c(outcomes["time_months"].to_numpy(), outcomes["event"].to_numpy(), risks.to_numpy())
        assert shared.loc[model, "c_index"] == pytest.approx(expected)
    page = (study / "report" / "index.html").read_text(encoding="utf-8")
    assert "On the 48 patients whom every model scored" in page
    assert "The lobes of 66 scans are approximate" in page
    assert "radiomic features were measured" in page


def test_each_missing_kind_is_counted(study):
    counts = query(study, "select excluded_from, count(*) as n from exclusions where unit = 'patient' group by all")
    kinds = ["cells", "morphology", "radiomics", "immune", "lung graphs"]
    expected = dict.fromkeys([*(f"models of {kind}" for kind in kinds), "expression analysis"], 6)
    assert counts.set_index("excluded_from")["n"].to_dict() == expected


def test_graphs_are_of_the_cell_tables_and_morphology_is_of_the_slides(study):
    assert set(query(study, "from images")["source_file"].str[:6]) == {"cells/"}
    sizes = query(study, "select feature_set, count(distinct feature) as n from patient_features group by all")
    assert {"morphology": 150, "radiomics": 107, "immune": 7}.items() <= dict(sizes.to_numpy()).items()


def test_the_lung_graph_and_the_radiomics_measure_the_same_tumour(study):
    volumes = query(
        study,
        """select volume_ml, value / 1000 as other from lung_nodes join patient_features using (patient_id)
        where kind = 'tumour' and feature = 'original_shape_VoxelVolume'""",
    )
    assert volumes["volume_ml"].to_numpy() == pytest.approx(volumes["other"].to_numpy(), rel=0.1)
    assert value(study, "select count(*) from lung_node_features where len(features) > 0") == 660
    joined = query(study, "select count(*) as n from lung_edges group by patient_id")["n"]
    assert (len(joined), joined.min()) == (66, 9)
    assert len(list(study.glob("report/lungs/*.jpg"))) == 66


def test_the_immune_chain(study):
    sums = query(
        study, "select sum(value) as total from patient_features where feature_set = 'immune' group by patient_id"
    )
    assert sums["total"].tolist() == pytest.approx([1] * 66)
    scored = query(study, "from patient_predictions where model = 'radiomic-immunoscore'")["patient_id"]
    assert len(set(scored) - set(query(study, "from immune_fits")["patient_id"])) == 6
    assert value(study, "select min(auc) from immunoscore_roc") > 0.6
    genes = query(study, "from differential_expression where model = 'immunoscore'").set_index("gene")[
        "log_fold_change"
    ]
    assert genes.filter(like="SIMUP").max() < 0 < genes.filter(like="SIMDOWN").min()
    for figure in ("immune-composition", "checkpoint-genes", "volcano", "immunoscore-lasso", "relief", "radiomic-roc"):
        assert list(study.glob(f"report/figures/*{figure}*.svg")), figure


def test_new_patients_get_the_risks_that_their_own_data_give(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    new = {"SIM-005": "A", "SIM-006": "B"}
    for kind in ("cells", "slides", "regions", "scans", "masks"):
        (tmp_path / kind).mkdir()
        for old, name in new.items():
            path = next((study / kind).glob(f"{old}.*"))
            shutil.copy(path, tmp_path / kind / path.name.replace(old, name))
    expression = pd.read_csv(study / EXPRESSION, sep="\t", index_col=0)
    expression[list(new)].rename(columns=new).to_csv(tmp_path / "genes.csv")
    clinical = pd.read_csv(study / CLINICAL, index_col=0).loc[list(new)]
    clinical.rename(index=new).to_csv(tmp_path / "clinical.csv")
    files = [f"--{kind}={tmp_path / kind}" for kind in ("cells", "slides", "regions", "scans", "masks")]
    files += [f"--expression={tmp_path / 'genes.csv'}", f"--clinical={tmp_path / 'clinical.csv'}"]
    succeed("predict", "nomogram", "--study", copy, *files)
    assert query(copy, "from new_predictions order by patient_id")["score"].tolist() == pytest.approx(
        final_scores(copy, "nomogram", list(new))
    )
    succeed("predict", "immunoscore", "--study", copy, f"--expression={tmp_path / 'genes.csv'}")
    alone = query(copy, "from new_predictions where model = 'immunoscore' order by patient_id")
    assert alone["score"].tolist() == pytest.approx(final_scores(copy, "immunoscore", list(new)))


def test_new_patients_are_not_measured_in_another_way(study, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    run = find_run(Study(copy), "radiomic-immunoscore", "os")
    recorded = read_json(run.folder / "panel.json")["measuring"]
    require_measured_alike(Study(copy), run.choice.predictor.inputs, recorded)
    write_config(copy, read_config(copy) | {"radiomics": {"filters": "none", "resample_mm": 2}})
    with pytest.raises(StudyError, match="`radiomics` in study"):
        predict(Study(copy), run, NewFiles(scans="scans", masks="masks"))


def test_an_unchanged_run_loads_nothing_heavy(study):
    code = "import atexit, sys; from cli.main import main; atexit.register(lambda: print(*sys.modules)); main()"
    printed = subprocess.check_output([sys.executable, "-c", code, "run", "--study", study], text=True)
    assert "The report is up to date" in printed
    assert set(printed.split()).isdisjoint({"dbt", "great_expectations", "mlflow", "torch", "SimpleITK", "matplotlib"})


def test_init_describes_scans_and_a_signature(study, tmp_path):
    files = {"scans": "scans", "masks": "masks", "expression": EXPRESSION, "signature": "simulated_signature.tsv"}
    more = MoreFiles(**{key: str(study / name) for key, name in files.items()}, lung=True)
    start_study(tmp_path, study / CLINICAL, None, more)
    config = Study(tmp_path).config
    assert (config.scans[0].masks, config.lung.encoder) == (str(study / "masks"), "medicalnet")
    assert [choice.name for choice in listed_models(config)][2:] == ["immunoscore", "radiomic-immunoscore", "lung-sage"]


def final_scores(folder, model, ids):
    run = find_run(Study(folder), model, "os")
    with Study(folder).connect() as connection:
        patients = load_study_data(connection, run.choice.predictor.inputs, "os").patients
    return run.final()[0].predict(patients.only(pd.Index(ids))).scores.tolist()
