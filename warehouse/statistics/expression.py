"""The genes whose expression follows a feature, and the gene sets that they are over-represented in."""

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, typed

FEWEST_PATIENTS = 10
FEWEST_GENES = 5
SET_SIZES = (5, 500)

_KEYS = ["cohort", "feature_set", "feature"]
_CORRELATIONS = (
    dict.fromkeys([*_KEYS, "gene"], TEXT)
    | dict.fromkeys(["n", "gene_rank"], INTEGER)
    | dict.fromkeys(["rho", "p", "q"], NUMBER)
    | {"is_top": BOOLEAN}
)
_ENRICHMENT = (
    dict.fromkeys([*_KEYS, "gene_set", "description", "genes"], TEXT)
    | dict.fromkeys(["overlap", "set_size", "top_genes", "background", "sets_tested"], INTEGER)
    | dict.fromkeys(["fold_enrichment", "p", "q"], NUMBER)
)


def gene_correlations(features: pd.DataFrame, expression: pd.DataFrame, top_genes: int, min_rho: float) -> pa.Table:
    """Spearman's rho of each feature with each column of `expression`, on the patients who have both.

    Ties take their mean rank, p is from the t approximation, and q is Benjamini and Hochberg's over a feature's genes.
    """
    results = []
    for keys, own in features.groupby(_KEYS):
        values = own.set_index("patient_id")["value"].dropna()
        values = values[values.index.isin(expression.index)]
        if len(values) >= FEWEST_PATIENTS:
            rows = _spearman(values.to_numpy(float), expression.loc[values.index].to_numpy(float))
            rows = rows.assign(gene=expression.columns, **dict(zip(_KEYS, keys, strict=True))).dropna(subset="p")
            rows = rows.iloc[np.argsort(-rows["rho"].abs().round(12).to_numpy(), kind="stable")]
            rows = rows.assign(gene_rank=range(1, len(rows) + 1), q=stats.false_discovery_control(rows["p"]))
            results.append(rows.assign(is_top=(rows["gene_rank"] <= top_genes) & (rows["rho"].abs() >= min_rho)))
    return typed(pd.concat(results) if results else pd.DataFrame(), _CORRELATIONS)


def _spearman(values: np.ndarray, levels: np.ndarray) -> pd.DataFrame:
    missing = np.isnan(levels)
    n = len(levels) - missing.sum(axis=0)
    # The feature is ranked again for each gene, among the patients who have that gene.
    x = pd.DataFrame(np.where(missing, np.nan, values[:, None]) if missing.any() else values[:, None]).rank().to_numpy()
    x, y = x - (n + 1) / 2, pd.DataFrame(levels).rank().to_numpy() - (n + 1) / 2
    with np.errstate(divide="ignore", invalid="ignore"):
        rho = np.clip(np.nansum(x * y, axis=0) / np.sqrt(np.nansum(x * x, axis=0) * np.nansum(y * y, axis=0)), -1, 1)
        p = 2 * stats.t.sf(abs(rho) * np.sqrt((n - 2) / (1 - rho**2)), n - 2)
    return pd.DataFrame({"n": n, "rho": rho, "p": np.where(n >= FEWEST_PATIENTS, p, np.nan)})


def gene_set_enrichment(correlations: pd.DataFrame, sets: pd.DataFrame) -> pa.Table:
    """The hypergeometric upper tail of each set among a feature's top genes, against all that it was correlated with.

    q is Benjamini and Hochberg's over every set of a testable size, though those with no top gene get no row.
    """
    members = sets.explode("genes").rename(columns={"genes": "symbol"})
    results = []
    for keys, measured in correlations.groupby(_KEYS):
        top = int(measured["is_top"].sum())
        if top < FEWEST_GENES:
            continue
        own = members.merge(measured.assign(symbol=measured["gene"].str.upper()), on="symbol").sort_values("gene_rank")
        rows = own.groupby("gene_set").agg(
            description=("description", "first"), set_size=("is_top", "size"), overlap=("is_top", "sum")
        )
        rows = rows[rows["set_size"].between(*SET_SIZES)]
        p = stats.hypergeom.sf(rows["overlap"] - 1, len(measured), rows["set_size"], top) if len(rows) else []
        rows = rows.assign(p=p, q=stats.false_discovery_control(np.clip(p, 0, 1)), sets_tested=len(rows))
        rows = rows.assign(top_genes=top, background=len(measured), **dict(zip(_KEYS, keys, strict=True)))
        rows["fold_enrichment"] = rows["overlap"] / top / (rows["set_size"] / len(measured))
        rows = rows.join(own[own["is_top"]].groupby("gene_set")["gene"].agg(", ".join).rename("genes"), how="inner")
        results.append(rows.reset_index())
    return typed(pd.concat(results) if results else pd.DataFrame(), _ENRICHMENT)
