"""The moderated t test of two groups (Smyth 2004), as limma's lmFit, eBayes and topTable give it by default."""

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

_LOWEST_VARIANCE = 1e-5
"""Of the median. The prior is fitted to logarithms, which a variance of 0 has not."""


def moderated_t(first: np.ndarray, second: np.ndarray) -> pd.DataFrame:
    """A row for each gene of two (patients, genes) arrays of log2 levels. The change is `first` minus `second`.

    A missing level leaves that patient out for that gene. A gene that one group lacks is not tested, but its variance
    still informs the prior.
    """
    groups = [pd.DataFrame(first), pd.DataFrame(second)]
    counts = np.array([group.count() for group in groups])
    means = np.array([group.mean() for group in groups])
    squares = sum(np.nansum((group - mean) ** 2, axis=0) for group, mean in zip((first, second), means, strict=True))
    df = np.maximum(counts - 1, 0).sum(axis=0)
    has_variance = df > 0
    prior_df, prior = _prior(squares[has_variance] / df[has_variance], df[has_variance])
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = prior if np.isinf(prior_df) else (squares + prior_df * prior) / (df + prior_df)
        t = (means[0] - means[1]) / np.sqrt(variance * (1 / counts).sum(axis=0))
        mean = np.nansum(counts * means, axis=0) / counts.sum(axis=0)
    total_df = np.minimum(df + prior_df, df.sum())
    rows = pd.DataFrame({"log_fold_change": means[0] - means[1], "mean_level": mean, "t": t, "df": total_df})
    rows["p"] = 2 * stats.t.sf(abs(t), total_df)
    return rows.assign(q=adjusted(rows["p"]), n_first=counts[0], n_second=counts[1])


def adjusted(p: pd.Series) -> pd.Series:
    """Benjamini and Hochberg's, over those that are not missing."""
    tested = p.dropna()
    return pd.Series(stats.false_discovery_control(tested), tested.index, dtype=float).reindex(p.index)


def _prior(variances: np.ndarray, df: np.ndarray) -> tuple[float, float]:
    """The degrees of freedom and scale of the F distribution whose logarithm has the variances' mean and variance."""
    if len(variances) < 2:
        return 0.0, 0.0
    variances = np.maximum(variances, _LOWEST_VARIANCE * (np.median(variances) or 1))
    logs = np.log(variances) - special.digamma(df / 2) + np.log(df / 2)
    excess = logs.var(ddof=1) - special.polygamma(1, df / 2).mean()
    if excess <= 0:  # The genes differ no more than chance would make them.
        return np.inf, variances.mean()
    # trigamma(x) lies between 1/x and 1/x + 1/x².
    half = optimize.brentq(lambda x: special.polygamma(1, x) - excess, 0.5 / excess, 2 / excess + 2, xtol=1e-14)
    return 2 * half, np.exp(logs.mean() + special.digamma(half) - np.log(half))
