import numpy as np
import pandas as pd
import pytest

from tests.sql import run_models
from tests.studies import load_raw, write_study
from warehouse.errors import StudyError

MAF = """#version 2.4
Hugo_Symbol\tVariant_Classification\tTumor_Sample_Barcode\tMutation_Status
TP53\tMissense_Mutation\tP1\tSomatic
TP53\tNonsense_Mutation\tP1\tSomatic
tp53\tFrame_Shift_Del\tp2\tSomatic
TP53\tSilent\tP3\tSomatic
TP53\tMissense_Mutation\tP4\tGermline
TP53\tMissense_Mutation\tP4\tWildtype
TP53\tMissense_Mutation\tP3\tLOH
KRAS\tMissense_Mutation\tP4\tSomatic
KRAS\tMissense_Mutation\tX9\tSomatic
"""
TP53 = {"P1": True, "P2": True, "P3": False, "P4": False}


def loaded(folder, kind, text, **entry):
    write_study(folder, cells=0, **{kind: {"path": "genes.txt"} | entry})
    (folder / "genes.txt").write_text(text)
    return load_raw(folder)


def statuses(raw, min_share=0.25):
    tables = {"raw_mutations": raw["mutations"], "patients": raw["patients"]}
    rows = run_models(["mutation_status"], tables, min_share_mutated=min_share)["mutation_status"]
    return {gene: own.set_index("patient_id")["is_mutated"].to_dict() for gene, own in rows.groupby("gene")}


@pytest.mark.parametrize(
    "text",
    [
        MAF,
        "gene,P1,P2,P3,P4,X9\nTP53,2,1,0,0,0\nKRAS,0,0,0,1,1\n",
        ",TP53,KRAS\nP1,1.0,0\nP2,1,0\nP3,0,0\nP4,0,1\nP5,NA,NA\nX9,0,1\n",
        "P1 P2 P3 P4 X9\nTP53 1 1 0 0 0\nKRAS 0 0 0 1 1\n".replace(" ", "\t"),
    ],
)
def test_silent_is_wild_type_and_unsequenced_is_not(tmp_path, text):
    raw = loaded(tmp_path, "mutations", text)
    assert statuses(raw) == {"TP53": TP53}, "KRAS is mutated in exactly a quarter, which is not more"
    assert raw["left_out"].set_index("patient_id")["reason"].to_dict() == {
        "P5": "not sequenced",
        "P6": "not sequenced",
        "X9": "patient is not in the clinical table",
    }


def test_a_gene_that_was_not_assayed_is_not_wild_type(tmp_path):
    raw = loaded(tmp_path, "mutations", "gene,P1,P2,P3,P4\nTP53,1,1,0,0\nKRAS,1,,0,0\n")
    assert statuses(raw) == {"TP53": TP53, "KRAS": {"P1": True, "P3": False, "P4": False}}


def test_a_list_of_the_sequenced_adds_those_without_any_mutation(tmp_path):
    (tmp_path / "all.csv").write_text("patient,centre\nP3,a\nP4,b\n")
    raw = loaded(tmp_path, "mutations", "pid,gene\nP1,TP53\nP2,TP53\n", sequenced={"path": "all.csv"})
    assert statuses(raw) == {"TP53": TP53}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAF.replace("Silent", "odd"), "row 6, column 'Variant_Classification': is 'odd' silent"),
        ("patient,gene,mutated\nP1,TP53,0\n", "no `Variant_Classification`"),
        ("gene,P1,P2\nTP53,-1,0\n", "P1 has -1 for TP53"),
        ("P1,P2\n1,0\n0,1\n", "first column must name the genes"),
        ("id,TP53\nP1,1\nP1,0\n", "row 3.*repeats a sample"),
        ("pid,gene\nQ1,TP53\n", "None of the samples"),
    ],
)
def test_doubtful_mutations_are_refused(tmp_path, text, message):
    with pytest.raises(StudyError, match=message):
        loaded(tmp_path, "mutations", text)


@pytest.mark.parametrize(
    "text",
    [
        "Hugo_Symbol,Entrez_Gene_Id,P1,P2,P3\nB,1,4,5,6\nA|7,7,1,2,\nB,2,0,1,0\nFLAT,3,1,1,1\n",
        "P1,P2,P3,gene\n4,5,6,B\n1,2,,A\n1,1,1,FLAT\n",
        "id,B,A,FLAT\nP1,4,1,1\nP2,5,2,1\nP3,6,,1\n",
    ],
)
def test_expression_either_way_round(tmp_path, text):
    raw = loaded(tmp_path, "expression", text)
    assert raw["genes"]["gene"].tolist() == ["A", "B"]
    assert raw["expression"]["patient_id"].tolist() == ["P1", "P2", "P3"]
    np.testing.assert_array_equal(np.stack(raw["expression"]["levels"]), [[1, 4], [2, 5], [np.nan, 6]])
    assert raw["left_out"].query("detail == 'FLAT'")["reason"].tolist() == ["does not vary"]


@pytest.mark.parametrize(
    ("gmt", "message"),
    [("S\tabout\t7157\n", "in the same way"), ("S,about,A\n", "line 1 is not"), ("Title\t\t\n", "no gene set")],
)
def test_unusable_gene_sets_are_refused(tmp_path, gmt, message):
    (tmp_path / "sets.gmt").write_text(gmt)
    with pytest.raises(StudyError, match=message):
        loaded(tmp_path, "expression", "gene,P1,P2\nA,1,2\n", gene_sets="sets.gmt")


def test_tcga_stomach(tmp_path, public_data):
    omics = public_data / "omics"
    maf = omics / "tcga_stad_mutations" / "firehose_nonsilent_maf.parquet"
    expression = {"path": str(omics / "tcga_stad_expression" / "expression_235_tme_genes_log2.parquet")}
    expression["gene_sets"] = str(omics / "go_bp" / "go_bp_human_symbols.gmt.gz")
    write_study(tmp_path, cells=0, mutations={"path": str(maf)}, expression=expression)
    patients = pd.read_parquet(maf)["Tumor_Sample_Barcode"].unique()
    pd.DataFrame({"id": patients, "months": 5, "status": "dead"}).to_csv(tmp_path / "clinical.csv", index=False)
    raw = load_raw(tmp_path)
    counts = {gene: sum(own.values()) for gene, own in statuses(raw, 0.25).items()}
    assert counts == {"TTN": 215, "TP53": 188, "MUC16": 133, "LRP1B": 104, "SYNE1": 100, "ARID1A": 99}
    assert (len(raw["genes"]), len(raw["gene_sets"])) == (235, 9373)
    assert raw["expression"]["patient_id"].isin(patients).sum() > 300
