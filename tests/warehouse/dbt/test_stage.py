import random

import pandas as pd
import pytest

from tests.sql import run_models
from warehouse.loading.raw_tables import SCHEMAS
from warehouse.tables import typed

MODELS = [
    "tnm_groups",
    "stage_groups",
    "stg_patients",
    "stg_images",
    "int_derived_stages",
    "int_patient_batches",
    "patients",
]


def patients(**columns):
    frame = pd.DataFrame(columns).assign(cohort="main", cohort_role="development", is_locked=False)
    frame["patient_id"] = [f"{number:04}" for number in frame.index]
    tables = {"raw_patients": typed(frame, SCHEMAS["patients"]), "raw_images": typed(pd.DataFrame(), SCHEMAS["images"])}
    built = run_models(MODELS, tables)["patients"]
    return built.sort_values("patient_id").astype(object).where(built.notna(), None)


def test_groups_as_people_type_them():
    typed_as = {
        "IIIA": ["IIIA", "Stage IIIA", "stage iiia", "3a", "ⅢA", "ⅲa", "III A", "III-A", "pIIIA", "STAGE 3A"],
        "II": ["2", "2.0", "Stage II", "II NOS"],
        "IA2": ["IA2", "1a2"],
        "IV": ["4", "Ⅳ", "IV"],
        "0": ["0", "Stage 0"],
        None: ["X", "Stage X", "5", "II/III", "12", "IIII", "unknown", "2.5", "I-II", "II-I", "I I"],
    }
    texts = [text for texts in typed_as.values() for text in texts]
    expected = [group for group, texts in typed_as.items() for _ in texts]
    assert dict(zip(texts, patients(group_text=texts)["stage_group"], strict=True)) == dict(
        zip(texts, expected, strict=True)
    )


def test_the_papers_groupings_keep_stage_iv():
    found = patients(group_text=["IB", "IIA", "IIIC", "IVB", "III"])
    assert found["tnm2"].tolist() == ["I-II", "I-II", "III-IV", "III-IV", "III-IV"]
    assert found["tnm3"].tolist() == ["I", "II", "III", "IV", "III"]
    assert found["tnm6"].tolist() == ["I", "IIA", "IIIC", "IV", None]


def test_tnm6_is_unavailable_without_letters():
    assert patients(group_text=["1", "2", "3", "4"])["tnm6"].tolist() == [None] * 4


def test_without_groups_the_basis_is_t_n_and_m():
    found = patients(t_text=["1c", "pT4b", "Tis", "TX"], n_text=["0sn", "pN1mi", "N0 (i+)", "x"], m_text=list("010X"))
    assert found["t_order"].tolist() == [1, 4, 0, None]
    assert found["n_order"].tolist() == [0, 1, 0, None]
    assert found["m_order"].tolist() == [0, 1, 0, None]
    assert set(found["stage_basis"]) == {"tnm"}
    assert set(found["tnm2"]) == {None}


@pytest.mark.parametrize(
    ("site", "edition", "expected"),
    [
        (
            "stomach",
            "8",
            {"pT4aN2M0": "IIIA", "T1bN3bM0": "IIIB", "T4N0M0": None, "T3N3M0": "III", "T1N0M0": "IA", "TisN0M0": "0"}
            | {"TXNXM1": "IV", "T2N0MX": None, "ypT2N0M0": None, "cT2N0M0": None, "T4N3bM0": "IIIC"},
        ),
        ("stomach", "7th", {"pT4aN2M0": "IIIB", "T1bN3bM0": "IIB", "T3N3M0": "IIIB", "T4bN0M0": "IIIB"}),
        (
            "lung",
            "8",
            {"T1cN0M0": "IA3", "T1N0M0": "IA", "T1miN0M0": "IA1", "T3N3M0": "IIIC", "T2N0M0": None, "T2N1M0": "IIB"}
            | {"T1N0M1b": "IVA", "T1N0M1c": "IVB", "T1N0M1": "IV"},
        ),
        ("lung", "7", {"T1aN1M0": "IIA", "T3N2M0": "IIIA", "T1N0M1b": "IV", "T2N1M0": "II", "T1cN0M0": None}),
        ("breast", "8", {"T1N0M0": None}),
    ],
)
def test_groups_derived_from_t_n_and_m(site, edition, expected):
    found = patients(group_text=list(expected), site=site, edition=edition)
    assert dict(zip(expected, found["stage_group"], strict=True)) == expected


def test_t_n_and_m_take_nothing_from_what_stands_beside_them():
    expected = {
        "pT1 cN0 cM0": ["1", "0", "0"],
        "pT1c, pN1 cM1c": ["1c", "1", "1c"],
        "1 (T2N0M0)": ["2", "0", "0"],
        "3A (pT4aN2M0)": ["4a", "2", "0"],
        "T2(m)N0(i+)M0": ["2", "0", "0"],
        "T3/T4 N1 M0": [None, "1", "0"],
        "T2 N1-N3 M0": ["2", None, "0"],
    }
    assert patients(group_text=list(expected))[["t", "n", "m"]].to_numpy().tolist() == list(expected.values())
    assert patients(t_text=["T1-T2", "pT3 or pT4", "T3"])["t"].tolist() == [None, None, "3"]


def test_a_reported_group_that_disagrees_is_kept_and_flagged():
    found = patients(
        group_text=["IIIA", "III", "II", "IIIB"], t_text="4a", n_text="2", m_text="0", site="stomach", edition="8"
    )
    assert found["stage_group"].tolist() == ["IIIA", "III", "II", "IIIB"]
    assert found["stage_disagrees"].tolist() == [False, False, True, True]


def test_seeded_spellings_of_any_stage_give_that_stage():
    rng = random.Random(0)
    numerals = {"I": "1Ⅰ", "II": "2Ⅱ", "III": "3Ⅲ", "IV": "4Ⅳ"}

    def spelt(*parts):
        text = rng.choice(["", " ", "-"]).join(filter(None, parts))
        return rng.choice([str.upper, str.lower, str])(text)

    groups = [(rng.choice(list(numerals)), rng.choice(["", "A", "B", "C"])) for _ in range(500)]
    texts = [spelt(rng.choice(["", "Stage", "p"]), rng.choice([each, *numerals[each]]), sub) for each, sub in groups]
    assert patients(group_text=texts)["stage_group"].tolist() == list(map("".join, groups))

    options = (["is", "1", "1a", "2b", "4a", "x"], ["0", "1", "3a", "3b", "x"], ["0", "1", "1b", "x"])
    stages = [[rng.choice(values) for values in options] for _ in range(500)]
    texts = [spelt(f"{rng.choice(['', 'p', 'yp'])}T{t}", f"{rng.choice(['', 'p'])}N{n}", f"M{m}") for t, n, m in stages]
    expected = [[None if value == "x" else value for value in stage] for stage in stages]
    assert patients(group_text=texts)[["t", "n", "m"]].to_numpy().tolist() == expected
