from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from warehouse.statistics.expression import gene_correlations, gene_set_enrichment
from warehouse.statistics.mutations import mutation_associations

ABOUT = {"cohort": "main", "feature_set": "set"}


def long(**features):
    table = pd.DataFrame(features).rename_axis("patient_id").reset_index()
    return table.melt("patient_id", var_name="feature").assign(**ABOUT)


def test_mutations_on_paper():
    features = long(
        apart=[4, 5, 6, 1, 2, 3, 99], signed=[1, 3, 6, -1, 2, 4, 0], flat=[1] * 7, gap=[4, 5, np.nan, 1, 2, 3, 0]
    )
    statuses = pd.DataFrame({"patient_id": range(6), "is_mutated": np.arange(6) < 3, "gene": "G", "cohort": "main"})
    rows = mutation_associations(statuses, features).to_pandas().set_index("feature")
    assert rows.loc["apart", ["n_mutated", "n_wild_type", "fold_change", "auc"]].tolist() == [3, 3, 2.5, 1]
    assert rows.loc[["apart", "gap", "signed"], "p"].tolist() == pytest.approx([2 / 20, 2 / 10, 0.7])
    assert rows.loc[["apart", "gap", "signed"], "q"].tolist() == pytest.approx([0.3, 0.3, 0.7])
    assert rows.loc["flat", ["p", "q"]].isna().all()
    assert np.isnan(rows.loc["signed", "fold_change"])


def test_spearman_agrees_with_scipy_through_ties_and_gaps():
    rng = np.random.default_rng(0)
    feature = rng.integers(0, 8, 40).astype(float)
    expression = pd.DataFrame(
        rng.integers(0, 6, (40, 5)) + np.outer(feature, [-2, 1, 0.6, 0, 0]), columns=list("ABCDE")
    )
    expression.loc[:7, "B"] = np.nan
    rows = gene_correlations(long(f=feature), expression, top_genes=2, min_rho=0.3).to_pandas().set_index("gene")
    for gene, levels in expression.items():
        expected = stats.spearmanr(feature, levels, nan_policy="omit")
        assert rows.loc[gene, ["rho", "p"]].tolist() == pytest.approx([expected.statistic, expected.pvalue])
    assert rows.index[rows["is_top"]].tolist() == ["A", "B"]
    assert rows.loc["B", "n"] == 32


def test_enrichment_counts_only_measured_genes_and_adjusts_for_every_set():
    genes = [f"G{number}" for number in range(20)]
    measured = pd.DataFrame(
        {"gene": genes, "gene_rank": range(20), "is_top": np.arange(20) < 5, "feature": "f"} | ABOUT
    )
    members = {"hit": [*genes[1:7], "UNMEASURED"], "miss": genes[10:15], "small": genes[:4]}
    sets = pd.DataFrame({"gene_set": members.keys(), "description": "", "genes": members.values()})
    (row,) = gene_set_enrichment(measured, sets).to_pylist()
    p = (comb(6, 4) * 14 + comb(6, 5)) / comb(20, 5)
    assert (row["gene_set"], row["genes"], row["set_size"], row["sets_tested"]) == ("hit", "G1, G2, G3, G4", 6, 2)
    assert [row["p"], row["q"], row["fold_enrichment"]] == pytest.approx([p, 2 * p, 0.8 / 0.3])
    assert not gene_set_enrichment(measured.assign(is_top=np.arange(20) < 4), sets).num_rows
    assert not gene_set_enrichment(measured, sets[:0]).num_rows
