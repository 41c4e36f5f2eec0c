import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import NuSVR

from cli.demo.expression import simulated_expression
from models_ml.extraction import run_extractors
from models_ml.extractors.immune.deconvolution import NUS, deconvolve
from models_ml.extractors.immune.quantiles import mean_quantiles, normalised
from models_ml.extractors.immune.svr import nu_svr
from tests.studies import load_raw, write_study
from warehouse.config.tables import extracted_table
from warehouse.errors import StudyError
from warehouse.study import Study

TYPES = ["CD8 T cells", "B cells", "Macrophages", "NK cells"]
TRUTH = pd.DataFrame(np.random.default_rng(0).dirichlet([2] * 4, 6), [f"P{n}" for n in range(1, 7)], TYPES)
LEVELS, SIGNATURE = simulated_expression(TRUTH, np.random.default_rng(1))
NOISE = np.random.default_rng(2).normal(0, 1, (60, 6))


def extracted(folder, levels=LEVELS, signature=SIGNATURE, settings=None, **entry):
    named = {"path": "signature.csv"} | settings if settings else "signature.csv"
    write_study(folder, cells=0, expression={"path": "rna.csv", "signature": named} | entry)
    levels.to_csv(folder / "rna.csv")
    signature.to_csv(folder / "signature.csv")
    run_extractors(Study(folder))
    return pd.read_parquet(folder / extracted_table("immune")).set_index("patient_id").rename_axis(None)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return extracted(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize(("genes", "types"), [(81, 3), (120, 12)])
def test_the_solver_agrees_with_libsvm(genes, types):
    rng = np.random.default_rng(genes)
    x = rng.lognormal(size=(genes, types)) / 3
    y = x @ rng.normal(size=types) + rng.standard_t(2, genes)
    expected = [NuSVR(kernel="linear", nu=nu, tol=1e-9).fit(x, y).coef_[0] for nu in NUS]
    # libsvm keeps its kernel in single precision.
    np.testing.assert_allclose(nu_svr(x, np.tile(y, (3, 1)), NUS), expected, atol=2e-5)


def test_the_best_nu_by_rmse_is_used_without_its_negative_weights():
    rng = np.random.default_rng(3)
    signature = rng.lognormal(5, 1, (90, 4))
    levels = signature @ [0.7, 0.4, 0.2, -0.3] + rng.normal(0, 150, 90)
    x, y = ((each - each.mean()) / each.std(ddof=1) for each in (signature, levels))
    weights = [NuSVR(kernel="linear", nu=nu, tol=1e-8).fit(x, y).coef_[0].clip(0) for nu in (0.25, 0.5, 0.75)]
    best = min((each / each.sum() for each in weights), key=lambda each: np.linalg.norm(x @ each - y))
    fit = deconvolve(signature, levels)
    np.testing.assert_allclose(fit.fractions, best, atol=1e-5)
    assert fit.fractions[3] == 0
    assert fit.correlation == pytest.approx(np.corrcoef(x @ best, y)[0, 1], abs=1e-5)
    assert fit.rmse == pytest.approx(np.sqrt(np.mean((x @ best - y) ** 2)), abs=1e-5)


def test_p_is_small_for_a_mixture_and_uniform_for_noise():
    rng = np.random.default_rng(0)
    signature = SIGNATURE.to_numpy()
    assert deconvolve(signature, signature @ TRUTH.iloc[0], 39).p_value == 1 / 40
    fits = [deconvolve(signature, rng.lognormal(size=len(signature)), 19) for _ in range(60)]
    p = np.array([fit.p_value if fit else 1 for fit in fits])
    assert (p <= 0.05).mean() < 0.15
    assert 0.35 < (p <= 0.5).mean() < 0.65


def test_quantiles_with_ties_and_gaps():
    assert mean_quantiles(np.array([[3, 1, 2], [30, np.nan, 10]])).tolist() == [5.5, 11, 16.5]
    np.testing.assert_array_equal(
        normalised(np.array([9, 5, np.nan, 5, 1]), np.array([0, 10, 20, 60])), [60, 15, np.nan, 15, 0]
    )


def test_simulated_mixtures_are_recovered(clean):
    assert abs(clean[TYPES] - TRUTH).max().max() < 0.04
    np.testing.assert_allclose(clean[TYPES].sum(axis=1), 1)


def test_noisy_mixtures_of_an_open_signature_are_recovered(tmp_path, public_data):
    path = public_data / "omics" / "signatures_open" / "TIL10_signature.txt"
    signature = pd.read_csv(path, sep="\t", index_col=0)
    rng = np.random.default_rng(0)
    truth = rng.dirichlet(np.ones(signature.shape[1]), 30)
    levels = (signature @ truth.T * rng.lognormal(0, 0.1, (len(signature), 30))).add_prefix("S")
    found = extracted(tmp_path, levels, settings={"path": str(path)})[signature.columns]
    assert np.corrcoef(found.to_numpy().ravel(), truth.ravel())[0, 1] >= 0.99


@pytest.mark.parametrize(
    ("levels", "signature", "scale"),
    [
        (2**LEVELS, SIGNATURE, None),
        (np.log2(2**LEVELS + 1), SIGNATURE, None),
        (LEVELS * np.log10(2), SIGNATURE, "log10"),
        (LEVELS * np.log(2), SIGNATURE, "ln"),
        (LEVELS[:60] - 2, SIGNATURE, None),  # Low for log2, but the close fit tells.
        (LEVELS.T, SIGNATURE.T, None),
        (LEVELS[::-1].rename(str.lower).assign(Description="a gene", Entrez_Gene_Id=7), SIGNATURE[::-1], None),
        (pd.concat([LEVELS - 1, LEVELS]), pd.concat([SIGNATURE, SIGNATURE[:2]]), None),
        (
            LEVELS.rename({"SIMMARK1": "5-Sep", "SIMMARK2": "MARCHF3", "SIMMARK3": "HLA.DOB"}),
            SIGNATURE.rename({"SIMMARK1": "SEPTIN5", "SIMMARK2": "3-Mar", "SIMMARK3": "HLA-DOB"}),
            None,
        ),
    ],
)
def test_other_forms_give_the_same_fractions(tmp_path, clean, levels, signature, scale):
    found = extracted(tmp_path, levels, signature, **({"scale": scale} if scale else {}))
    pd.testing.assert_frame_equal(found, clean, atol=1e-6)


@pytest.mark.parametrize(
    "settings", [{"permutations": 10}, {"quantile_normalise": True}, {"quantile_reference": "reference.csv"}]
)
def test_no_patient_changes_another(tmp_path, clean, settings):
    (LEVELS[["P5", "P6"]] * 0.9).to_csv(tmp_path / "reference.csv")
    # Which of the two rows of a gene has the higher mean depends on the other patients.
    levels = pd.concat([LEVELS, LEVELS[:20] + np.array([-1, 3, 3, 3, 3, 3])])
    levels.iloc[25:30, 1] = np.nan
    together, alone = (extracted(tmp_path, each, settings=settings) for each in (levels, levels[["P1"]]))
    pd.testing.assert_frame_equal(together[:1], alone, check_exact=True)
    assert not together[:1].equals(clean[:1]), "the setting does something"


def test_a_sample_with_too_few_genes_has_no_fractions_and_the_fit_is_no_feature(tmp_path):
    levels = LEVELS.copy()
    levels.iloc[:31, 0] = levels.iloc[:30, 1] = np.nan
    extracted(tmp_path, levels, settings={"permutations": 9})
    raw = load_raw(tmp_path)
    values = raw["patient_values"].pivot(index="patient_id", columns="feature", values="value")
    assert sorted(values) == sorted(TYPES)
    assert values.count(axis=1).tolist() == [0, 4, 4, 4, 4, 4]
    fits = raw["immune_fits"].set_index("patient_id")
    assert fits["signature_genes"].tolist() == [29, 30, 60, 60, 60, 60]
    assert fits.loc["P3", "p_value"] == 0.1
    assert fits.loc["P3", "correlation"] > 0.95


def test_a_single_new_patient_is_loaded(tmp_path, clean):
    extracted(tmp_path, LEVELS[["P2"]])
    assert load_raw(tmp_path)["patient_values"]["value"].tolist() == clean.loc["P2", TYPES].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"levels": LEVELS[31:]}, "has 29 of the 60 genes of signature.csv, and 30 are needed"),
        ({"levels": LEVELS * np.log10(2)}, "log2 cannot be told from other logarithms"),
        ({"levels": LEVELS * np.log(2)}, "log2 cannot be told from other logarithms"),
        ({"levels": (LEVELS[:60] + NOISE) * np.log(2)}, "log2 cannot be told from other logarithms"),
        ({"levels": LEVELS.assign(P2=2 ** LEVELS["P2"])}, "only the levels of 'P2' reach 50"),
        ({"levels": LEVELS.sub(LEVELS.mean(axis=1), axis=0) * 9}, "centred on zero"),
        ({"levels": 2**LEVELS, "scale": "log2"}, "cannot be log2"),
        ({"levels": LEVELS * 0 + 14}, "No sample"),
        ({"signature": np.log2(SIGNATURE)}, "may be logarithms"),
        ({"signature": SIGNATURE.mask(SIGNATURE.iloc[2, 1] == SIGNATURE)}, "row 4, column 'B cells' is empty"),
        ({"signature": SIGNATURE.rename({"SIMMARK1": "SIMMARK2"})}, "'SIMMARK2' more than once"),
        ({"signature": SIGNATURE.assign(Copy=SIGNATURE["B cells"])}, "'B cells', 'Copy' have the same levels"),
        ({"signature": SIGNATURE[TYPES[:1]]}, "2 to 200 cell types"),
        ({"settings": {"quantile_reference": "rna.csv"}}, "the study's own expression"),
        ({"settings": {"path": "absent.csv"}}, "there is no file"),
    ],
)
def test_doubtful_input_is_refused(tmp_path, change, message):
    with pytest.raises(StudyError, match=message):
        extracted(tmp_path, **change)


def test_only_a_change_of_content_or_settings_redoes_the_work(tmp_path, clean):
    def written():
        return (tmp_path / extracted_table("immune")).stat().st_mtime_ns

    extracted(tmp_path)
    first = written()
    extracted(tmp_path, top_genes=5)
    script = (
        "import sys, pathlib; from warehouse.study import Study\n"
        "from models_ml.extraction import run_extractors\n"
        "run_extractors(Study(pathlib.Path(sys.argv[1])))\n"
        "assert not {'scipy', 'sklearn', 'numba', 'models_ml.extractors.immune.fractions'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    assert written() == first
    assert not extracted(tmp_path, scale="ln").equals(clean)
    assert extracted(tmp_path, LEVELS[["P1"]], scale="ln").index.tolist() == ["P1"]
