import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cli.demo.slides import write_slides_demo
from cli.starter import start_study
from cli.starter_files import MoreFiles
from tests.slides import draw, grid, save
from tests.studies import clinical_frame, query, read_config, succeed, write_config
from warehouse.config.tissue import NUCLEUS_FEATURES
from warehouse.project import PACKAGE


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The demo, in which SIM-001 has a second slide."""
    folder = tmp_path_factory.mktemp("slides")
    write_slides_demo(folder, patients=70)
    save(folder / "slides" / "extra.png", draw([*grid()[:60], (160, 160, 14, 12)]), 0.5)
    names = [path.name for path in sorted(folder.glob("slides/*"))]
    owners = [name.removesuffix(".tif").replace("extra.png", "SIM-001") for name in names]
    pd.DataFrame({"image": names, "patient": owners}).to_csv(folder / "samples.csv", index=False)
    config = read_config(folder)
    config["slides"][0] |= {"samples": "samples.csv", "regions_optional": True, "min_nuclei": 50}
    config["expression"]["min_share_chosen"] = 0.5
    write_config(folder, config | {"models": ["lasso-cox"]})
    succeed("run", "--study", folder)
    return folder


def test_the_150_features_are_those_of_all_a_patients_nuclei(study):
    cells = query(study, "from cells join cell_features using (cell_key) where patient_id = 'SIM-001'")
    assert cells["image_id"].nunique() == 2
    bins = pd.read_csv(PACKAGE / "dbt" / "reference" / "nucleus_bins.csv", index_col="measurement")
    expected = {}
    for name in NUCLEUS_FEATURES:
        values = cells[name].dropna()
        edges = bins.loc[name, "first_edge"] + bins.loc[name, "bin_width"] * np.arange(9)
        shares = np.histogram(values, [-np.inf, *edges, np.inf])[0] / len(values)
        own = {f"bin{number}": share for number, share in enumerate(shares, 1)}
        own |= {"mean": values.mean(), "std": values.std(), "entropy": stats.entropy(shares, base=2)}
        own |= {"skewness": stats.skew(values), "kurtosis": stats.kurtosis(values, fisher=False)}
        expected |= {f"{name}_{statistic}": value for statistic, value in own.items()}
    found = query(study, "from patient_features where feature_set = 'morphology' and patient_id = 'SIM-001'")
    assert len(expected) == 150
    assert found.set_index("feature")["value"].to_dict() == pytest.approx(expected)


def test_what_was_planted_is_found(study):
    best = query(study, "from mutation_associations where feature_set = 'morphology' order by p")
    assert (best["gene"][0], best["feature"][0][:5]) == ("SIMSHAPE", "ratio")
    assert set(best["n_mutated"] + best["n_wild_type"]) == {63}
    assert query(study, "from gene_set_enrichment order by p")["gene_set"][0] == "SIM_GROWTH"
    assert query(study, "from model_comparison where model = 'lasso-cox'")["c_low"][0] > 0.5
    assert query(study, "from exclusions where unit = 'cell' and reason like '%fold'")["n"].tolist() == [1]
    for figure in ("mutation-dots", "gene-correlations", "gene-sets"):
        assert (study / "report" / "figures" / f"simulated-{figure}-morphology-main.svg").exists()


def test_new_slides_are_scored(study, tmp_path):
    sizes = query(study, "from patient_features where feature = 'area_mean' order by value")["patient_id"]
    for name, patient in (("small", sizes.iloc[0]), ("large", sizes.iloc[-1])):
        shutil.copy(study / "slides" / f"{patient}.tif", tmp_path / f"{name}.tif")
        shutil.copy(study / "regions" / f"{patient}.geojson", tmp_path / f"{name}.geojson")
    (tmp_path / "samples.csv").write_text("image,patient\nsmall,S\nlarge,L\n")
    files = ["--slides", tmp_path / "*.tif", "--regions", tmp_path / "*.geojson", "--samples", tmp_path / "samples.csv"]
    succeed("predict", "lasso-cox", "--study", study, *files, "--output", tmp_path / "risks.csv")
    risks = pd.read_csv(tmp_path / "risks.csv", index_col="patient_id")["risk"]
    assert risks["L"] > risks["S"]


def test_init_asks_for_what_the_slides_do_not_say(tmp_path, capsys):
    clinical_frame().to_csv(tmp_path / "clinical.csv", index=False)
    save(tmp_path / "scans" / "block 7.png", draw([], 40))
    start_study(tmp_path, tmp_path / "clinical.csv", None, MoreFiles(slides=str(tmp_path / "scans")))
    assert read_config(tmp_path)["slides"] == [{"path": "scans", "microns_per_pixel": None, "samples": None}]
    assert "'block 7.png' does not record" in capsys.readouterr().out


def test_a_real_slide_gives_the_papers_150_features(public_data, tmp_path):
    clinical_frame().replace({"P1": "CMU-1-Small-Region"}).to_csv(tmp_path / "clinical.csv", index=False)
    slides = MoreFiles(slides=str(public_data / "imaging" / "wsi" / "*.svs"))
    start_study(tmp_path, tmp_path / "clinical.csv", None, slides)
    succeed("build", "--study", tmp_path)
    found = query(tmp_path, "from patient_features where feature_set = 'morphology' and isfinite(value)")
    authors = pd.read_csv(public_data / "omics" / "cheng_kirc_morphology" / "image_features.csv", index_col="pid")
    assert sorted(found["feature"]) == sorted(authors.columns)
    assert 10 < found.set_index("feature").loc["area_mean", "value"] < 50
