"""Quantile normalisation to a fixed distribution, so that one sample cannot change another."""

import numpy as np
import pandas as pd


def mean_quantiles(values: np.ndarray) -> np.ndarray:
    """The mean distribution of (samples, genes), in order. Samples with missing levels are stretched to fit."""
    present = [np.sort(row[~np.isnan(row)]) for row in values if not np.isnan(row).all()]
    return np.mean([_at_ranks(row, np.arange(values.shape[1]), values.shape[1]) for row in present], axis=0)


def normalised(levels: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Each level is replaced by the quantile of its rank. Ties take their mean rank, and NaN stays."""
    ranks = pd.Series(levels).rank()
    return _at_ranks(quantiles, ranks.to_numpy() - 1, ranks.count())


def _at_ranks(quantiles: np.ndarray, ranks: np.ndarray, count: int) -> np.ndarray:
    return np.interp(ranks / max(count - 1, 1), np.linspace(0, 1, len(quantiles)), quantiles)
