"""Features of patients with a gene mutated, against those with the wild type."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.tables import INTEGER, NUMBER, TEXT, typed

_FAMILY = ["cohort", "feature_set", "gene"]
_SCHEMA = (
    dict.fromkeys([*_FAMILY, "feature"], TEXT)
    | dict.fromkeys(["n_mutated", "n_wild_type"], INTEGER)
    | dict.fromkeys(["share_mutated", "median_mutated", "median_wild_type", "fold_change", "auc", "p", "q"], NUMBER)
)


def mutation_associations(statuses: pd.DataFrame, features: pd.DataFrame) -> pa.Table:
    """`statuses` has a row for each assayed patient and gene; `features` is patient_features.

    The test is Mann and Whitney's, two-sided, by the normal approximation with corrections for ties and continuity,
    or exact for a group of 8 or fewer without ties. q is Benjamini and Hochberg's, over one gene's features in a set.
    """
    results = []
    for feature_set, own in features.groupby("feature_set"):
        table = own.pivot(index="patient_id", columns="feature", values="value")
        for (cohort, gene), patients in statuses.groupby(["cohort", "gene"]):
            values = table.reindex(patients["patient_id"]).to_numpy(float)
            is_mutated = patients["is_mutated"].to_numpy(bool)
            about = {"cohort": cohort, "feature_set": feature_set, "gene": gene, "share_mutated": is_mutated.mean()}
            results.append(_compare(values[is_mutated], values[~is_mutated]).assign(feature=table.columns, **about))
    rows = pd.concat(results, ignore_index=True) if results else pd.DataFrame(columns=list(_SCHEMA))
    rows["q"] = rows.dropna(subset="p").groupby(_FAMILY)["p"].transform(stats.false_discovery_control)
    return typed(rows[rows["n_mutated"] + rows["n_wild_type"] > 0], _SCHEMA)


def _compare(mutated: np.ndarray, wild: np.ndarray) -> pd.DataFrame:
    """Of two (patients, features) arrays. A feature that does not vary, or that a group lacks, is not tested."""
    first, second, both = map(pd.DataFrame, (mutated, wild, np.vstack([mutated, wild])))
    rows = pd.DataFrame({"n_mutated": first.count(), "n_wild_type": second.count(), "p": np.nan, "auc": np.nan})
    rows = rows.assign(median_mutated=first.median(), median_wild_type=second.median())
    # A ratio says nothing about a feature that can be negative.
    has_ratio = (rows["median_wild_type"] > 0) & (both.min() >= 0)
    rows["fold_change"] = rows["median_mutated"] / rows["median_wild_type"].where(has_ratio)
    pairs = rows["n_mutated"] * rows["n_wild_type"]
    is_tested = (pairs > 0) & (both.max() > both.min())
    # SciPy chooses one method for all the columns that it is given, so those with ties go by themselves.
    has_ties = both.nunique() < both.count()
    for chosen in (is_tested & has_ties, is_tested & ~has_ties):
        if chosen.any():
            test = stats.mannwhitneyu(mutated[:, chosen], wild[:, chosen], nan_policy="omit")
            rows.loc[chosen, "p"], rows.loc[chosen, "auc"] = test.pvalue, test.statistic / pairs[chosen]
    return rows
