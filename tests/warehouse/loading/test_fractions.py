import numpy as np
import pandas as pd
import pytest

from tests.studies import load_raw, write_study
from warehouse.config.tables import FeatureSource
from warehouse.errors import StudyError
from warehouse.readers.cell_types import LM22, cell_key
from warehouse.readers.fractions import read_fractions
from warehouse.readers.gene_names import is_date, symbols

PATIENTS = ["P1", "P2", "P3"]
FRACTIONS = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(22), 3), PATIENTS, LM22)
FIT = {"P-value": [0.01, 0.5, 9999], "Correlation": [0.6, 0.1, 0.3], "RMSE": [0.8, 1.1, 0.9]}
CIBERSORT = FRACTIONS.assign(**FIT).rename_axis("Mixture")
TIMER2_NAMES = """
B cell naive, B cell memory, B cell plasma, T cell CD8+, T cell CD4+ naive, T cell CD4+ memory resting,
T cell CD4+ memory activated, T cell follicular helper, T cell regulatory (Tregs), T cell gamma delta, NK cell resting,
NK cell activated, Monocyte, Macrophage M0, Macrophage M1, Macrophage M2, Myeloid dendritic cell resting,
Myeloid dendritic cell activated, Mast cell activated, Mast cell resting, Eosinophil, Neutrophil"""
RENAMED = FRACTIONS.set_axis(TIMER2_NAMES.strip().replace("\n", " ").split(", "), axis=1)
TIMER2 = pd.concat(
    [
        pd.DataFrame({"B cell_TIMER": [1, 2, 3], "Neutrophil_TIMER": [4, 5, 6]}, PATIENTS),
        RENAMED.add_suffix("_CIBERSORT"),
        (RENAMED * 3).add_suffix("_CIBERSORT-ABS"),
        pd.DataFrame({"B cell_XCELL": 0.1, "immune score_XCELL": 0.3}, PATIENTS),
    ],
    axis=1,
).rename_axis("cell_type")


def by_r(frame):
    return frame.set_axis(frame.columns.str.replace(r"\W", ".", regex=True), axis=1)


def read(folder, text, known=PATIENTS, **entry):
    (folder / "f.csv").write_text(text)
    found = read_fractions(
        folder / "f.csv", FeatureSource(name="immune", path="f.csv", **entry), [], known.__contains__
    )
    return found.values.set_axis(found.patients["patient_id"].tolist()), found


@pytest.mark.parametrize("known", [PATIENTS, []])
@pytest.mark.parametrize(
    "text",
    [
        CIBERSORT.to_csv(sep="\t"),
        CIBERSORT.assign(**{"Absolute score (sig.score)": 2}).to_csv(),
        CIBERSORT.to_csv(index_label=False),
        CIBERSORT.reset_index().to_csv(),
        CIBERSORT.T.to_csv(),
        CIBERSORT.T.assign(Remarks="checked").reset_index().iloc[:, [1, 2, 3, 4, 0]].to_csv(index=False),
        (FRACTIONS * 100).to_csv(),
        by_r(CIBERSORT).rename(columns={"Neutrophils": "Neutrophils.x"}).assign(Age=60, Site="a").to_csv(),
        CIBERSORT.rename(columns=lambda name: f"{name.replace(' ', '_')}_CIBERSORT").to_csv(),
        TIMER2.to_csv(),
        by_r(TIMER2).to_csv(),
        TIMER2.T.to_csv(index_label="cell_type"),
        RENAMED.set_axis([*RENAMED.columns[:18], *RENAMED.columns[[19, 18, 20, 21]]], axis=1).to_csv(),
    ],
    ids=range(13),
)
def test_every_tool_gives_the_same_fractions(tmp_path, text, known):
    pd.testing.assert_frame_equal(read(tmp_path, text, known)[0], FRACTIONS)


def test_a_method_can_be_chosen_and_the_swap_of_mast_cells_is_told(tmp_path):
    values, found = read(tmp_path, TIMER2.to_csv(), method="cibersort_abs")
    pd.testing.assert_frame_equal(values, FRACTIONS * 3)
    assert found.unused["Mast cell activated_CIBERSORT-ABS"].startswith("is read as Mast cells resting")
    for entry in ({"method": "TIMER"}, {"columns": ["*_TIMER"]}):
        assert read(tmp_path, TIMER2.to_csv(), **entry)[0].loc["P1"].to_dict() == {"B cell": 1, "Neutrophil": 4}
    assert list(read(tmp_path, TIMER2.to_csv(), method="xCell")[0]) == ["B cell"]


def test_the_fit_is_kept_and_is_no_feature_even_if_asked_for(tmp_path):
    values, found = read(tmp_path, CIBERSORT.to_csv(), columns=["*"])
    assert list(values) == list(LM22)
    np.testing.assert_array_equal(found.fits, [[0.01, 0.6, 0.8], [0.5, 0.1, 1.1], [np.nan, 0.3, 0.9]])


@pytest.mark.parametrize(
    ("frame", "entry", "message"),
    [
        (TIMER2.filter(regex="TIMER|XCELL"), {}, "by 'TIMER', 'XCELL'. State one as `method`"),
        (TIMER2, {"method": "EPIC"}, "no estimates by 'EPIC'"),
        (CIBERSORT, {"columns": ["RMSE"]}, "no cell type 'RMSE'"),
        (CIBERSORT.assign(**{"CD8 T cells": 0}), {}, "'T cells CD8', 'CD8 T cells' name the same"),
    ],
)
def test_doubtful_fractions_are_refused(tmp_path, frame, entry, message):
    with pytest.raises(StudyError, match=message):
        read(tmp_path, frame.to_csv(), **entry)


def test_the_patients_are_found_in_any_column_but_never_guessed_among_numbers(tmp_path):
    moved = CIBERSORT.assign(Site="a", id=PATIENTS).to_csv(index=False)
    pd.testing.assert_frame_equal(read(tmp_path, moved)[0], FRACTIONS)
    numbered, known = ",id,T cells\n1,3,0.3\n2,1,0.1\n3,2,0.2\n", ["1", "2", "3"]
    with pytest.raises(StudyError, match="first column, or in 'id'"):
        read(tmp_path, numbered, known)
    assert read(tmp_path, numbered, known, patient="id")[0]["T cells"].to_dict() == {"3": 0.3, "1": 0.1, "2": 0.2}


def test_percentages_are_known_as_such_from_a_few_columns_and_with_gaps(tmp_path):
    percent = (FRACTIONS * 100).assign(Eosinophils=lambda frame: frame["Eosinophils"].mask(frame.index == "P1"))
    found = read(tmp_path, percent.to_csv(), columns=["CD8 T cells"])[0]
    pd.testing.assert_frame_equal(found, FRACTIONS[["T cells CD8"]])


def test_an_outcome_is_no_cell_type_in_rows_or_in_columns(tmp_path):
    frame = FRACTIONS[["Monocytes", "T cells CD8"]].assign(OS_months=[3, 50, 9], pval=0.01)
    for text in (frame.to_csv(), frame.T.to_csv()):
        values, found = read(tmp_path, text)
        assert list(values) == ["Monocytes", "T cells CD8"]
        assert found.unused == {"OS_months": "is named like an outcome"}


def test_different_cell_types_stay_apart():
    names = [
        *LM22,
        "CD8- T cells",
        "T cells",
        "B cells",
        "CD4+ CD8- T",
        "CD4- CD8+ T",
        "CD4 hi CD8 lo",
        "CD4 lo CD8 hi",
    ]
    assert len(set(map(cell_key, names))) == len(names)


def two_files(folder, second):
    write_study(folder, cells=0, features=[{"name": "immune", "path": name} for name in ("a.csv", "b.csv")])
    (folder / "a.csv").write_text("id,CD8 T cells,B cells,RMSE\nP1,0.2,0.8,0.9\n")
    (folder / "b.csv").write_text(second)
    return load_raw(folder)


def test_two_cohorts_spellings_line_up(tmp_path):
    raw = two_files(tmp_path, "cell_type,P2\nB.cell,0.7\nT cell CD8+,0.3\n")
    values = raw["patient_values"].pivot(index="patient_id", columns="feature", values="value")
    assert values.to_dict("list") == {"B cells": [0.8, 0.7], "CD8 T cells": [0.2, 0.3]}
    assert raw["immune_fits"][["patient_id", "rmse"]].to_numpy().tolist() == [["P1", 0.9]]


def test_relative_and_absolute_fractions_are_not_mixed(tmp_path):
    with pytest.raises(StudyError, match="sum to 1 in only one"):
        two_files(tmp_path, "id,CD8 T cells,B cells\nP2,0.1,0.2\n")


def test_public_cibersort_files(public_data):
    for name, patients in (
        ("acrg_gse62254/iobr_acrg_clinical_cibersort.csv", 300),
        ("tcga_stad_cibersort/thorsson_cibersort_relative_STAD.tsv", 453),
    ):
        found = read_fractions(
            public_data / "omics" / name, FeatureSource(name="immune", path=name), [], [].__contains__
        )
        assert list(found.values) == list(LM22)
        np.testing.assert_allclose(found.values.sum(axis=1), np.ones(patients), atol=1e-4)
        assert list(found.fits) == ["p_value", "correlation", "rmse"]


def test_dates_become_genes_again_where_only_one_gene_fits():
    restored = {"2-Sep": "SEPT2", "Sep-02": "SEPT2", "2021-03-07 00:00:00": "MARCH7", "9/14/2021": "SEPT14"}
    restored |= {"07.09.2021": "SEPT7", "1-Dec": "DEC1", "15-Sep": "SEP15", "44441": "SEPT2", "03. Mrz": "MARCH3"}
    unclear = ["1-Mar", "2-Mar", "03/09/2021", "2002-09-01", "4-Oct"]
    genes = ["MARCH1", "SEPT9", "OCT4", "DEC1", "7157"] + ["TP53"] * 20
    assert symbols([*restored, *unclear, *genes]) == [*restored.values(), *unclear, *genes]
    assert all(map(is_date, unclear))
    assert not any(map(is_date, genes))
    assert symbols(["44441", "7157"]) == ["44441", "7157"], "Entrez IDs"
