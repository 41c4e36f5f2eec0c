"""Features from intensities and from texture matrices. Where tissue is even, they take PyRadiomics' values."""

import math

import numpy as np

COARSEST = 1e6

# Runs, zones and dependences share their formulas: a name in each family, or None where a family has no such feature.
_SIZE_FAMILIES = ("glrlm", "glszm", "gldm")
_SIZE_NAMES = {
    "small": ("ShortRunEmphasis", "SmallAreaEmphasis", "SmallDependenceEmphasis"),
    "large": ("LongRunEmphasis", "LargeAreaEmphasis", "LargeDependenceEmphasis"),
    "low": ("LowGrayLevelRunEmphasis", "LowGrayLevelZoneEmphasis", "LowGrayLevelEmphasis"),
    "high": ("HighGrayLevelRunEmphasis", "HighGrayLevelZoneEmphasis", "HighGrayLevelEmphasis"),
    **{
        f"{size} {level.lower()}": tuple(f"{word}{level}GrayLevelEmphasis" for word in words)
        for size, words in (
            ("small", ("ShortRun", "SmallArea", "SmallDependence")),
            ("large", ("LongRun", "LargeArea", "LargeDependence")),
        )
        for level in ("Low", "High")
    },
    "level spread": ("GrayLevelNonUniformity",) * 3,
    "level spread share": ("GrayLevelNonUniformityNormalized", "GrayLevelNonUniformityNormalized", None),
    "size spread": ("RunLengthNonUniformity", "SizeZoneNonUniformity", "DependenceNonUniformity"),
    "size spread share": tuple(f"{word}NonUniformityNormalized" for word in ("RunLength", "SizeZone", "Dependence")),
    "share": ("RunPercentage", "ZonePercentage", None),
    "level variance": ("GrayLevelVariance",) * 3,
    "size variance": ("RunVariance", "ZoneVariance", "DependenceVariance"),
    "entropy": ("RunEntropy", "ZoneEntropy", "DependenceEntropy"),
}


def first_order(values: np.ndarray, bins: np.ndarray, voxel_mm3: float, shift: float) -> dict[str, float]:
    ordered = np.sort(values)
    low, p10, p25, median, p75, p90, high = np.percentile(ordered, [0, 10, 25, 50, 75, 90, 100])
    middle = ordered[np.searchsorted(ordered, p10) : np.searchsorted(ordered, p90, "right")]
    mean = ordered.mean() if high > low else low
    deviations = ordered - mean
    squares = deviations * deviations
    variance = squares.mean()
    energy = len(values) * (variance + (mean + shift) ** 2)
    shares = np.bincount(bins) / len(bins)
    return {
        "10Percentile": p10,
        "90Percentile": p90,
        "Energy": energy,
        "Entropy": _entropy(shares),
        "InterquartileRange": p75 - p25,
        "Kurtosis": squares @ squares / len(values) / variance**2 if variance else 0,
        "Maximum": high,
        "Mean": mean,
        "MeanAbsoluteDeviation": np.abs(deviations).mean(),
        "Median": median,
        "Minimum": low,
        "Range": high - low,
        "RobustMeanAbsoluteDeviation": np.abs(middle - middle.mean()).mean() if len(middle) else math.nan,
        "RootMeanSquared": math.sqrt(energy / len(values)),
        "Skewness": squares @ deviations / len(values) / variance**1.5 if variance else 0,
        "TotalEnergy": energy * voxel_mm3,
        "Uniformity": shares @ shares,
        "Variance": variance,
    }


def glcm(pairs: np.ndarray, levels: np.ndarray) -> dict[str, float]:
    """`pairs` counts neighbours in one direction, with a row and a column for each of `levels`."""
    joint = (pairs + pairs.T) / (2 * pairs.sum())
    rows, columns = np.nonzero(joint)
    p, i, j = joint[rows, columns], levels[rows], levels[columns]
    margin = joint.sum(axis=0)
    mean = margin @ levels
    variance = margin @ (levels - mean) ** 2
    by_sum, by_gap = np.bincount(i + j, p), np.bincount(np.abs(i - j), p)
    sums, gaps = np.arange(len(by_sum)) - 2 * mean, np.arange(len(by_gap))
    mean_gap = by_gap @ gaps
    entropy, margin_entropy = _entropy(p), _entropy(margin)
    information = max(2 * margin_entropy - entropy, 0)
    even = np.count_nonzero(margin) == 1
    return {
        "Autocorrelation": p @ (i * j),
        "ClusterProminence": by_sum @ sums**4,
        "ClusterShade": by_sum @ sums**3,
        "ClusterTendency": by_sum @ sums**2,
        "Contrast": by_gap @ gaps**2,
        "Correlation": 1 if even else p @ ((i - mean) * (j - mean)) / variance,
        "DifferenceAverage": mean_gap,
        "DifferenceEntropy": _entropy(by_gap),
        "DifferenceVariance": by_gap @ (gaps - mean_gap) ** 2,
        "Id": by_gap @ (1 / (1 + gaps)),
        "Idm": by_gap @ (1 / (1 + gaps**2)),
        "Idmn": by_gap @ (1 / (1 + (gaps / levels[-1]) ** 2)),
        "Idn": by_gap @ (1 / (1 + gaps / levels[-1])),
        "Imc1": 0 if even else -information / margin_entropy,
        "Imc2": math.sqrt(-math.expm1(-2 * information)),
        "InverseVariance": by_gap[1:] @ (1 / gaps[1:] ** 2),
        "JointAverage": mean,
        "JointEnergy": p @ p,
        "JointEntropy": entropy,
        "MCC": float(len(levels) == 1) if even else _maximal_correlation(joint, margin),
        "MaximumProbability": p.max(),
        "SumAverage": 2 * mean,
        "SumEntropy": _entropy(by_sum),
        "SumSquares": variance,
    }


def by_size(family: str, levels: np.ndarray, sizes: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    """From the entries of a matrix that counts runs, zones or dependences by level and size."""
    total = float(counts.sum())
    p = counts / total
    high, large = levels.astype(float) ** 2, sizes.astype(float) ** 2
    by_level, of_size = np.bincount(levels, p), np.bincount(sizes, p)
    mean_size = p @ sizes
    values = {
        "small": p @ (1 / large),
        "large": p @ large,
        "low": p @ (1 / high),
        "high": p @ high,
        "small low": p @ (1 / (high * large)),
        "small high": p @ (high / large),
        "large low": p @ (large / high),
        "large high": p @ (large * high),
        "level spread": by_level @ by_level * total,
        "level spread share": by_level @ by_level,
        "size spread": of_size @ of_size * total,
        "size spread share": of_size @ of_size,
        "share": 1 / mean_size,
        "level variance": p @ (levels - p @ levels) ** 2,
        "size variance": p @ (sizes - mean_size) ** 2,
        "entropy": _entropy(p),
    }
    column = _SIZE_FAMILIES.index(family)
    return {name: values[formula] for formula, names in _SIZE_NAMES.items() if (name := names[column])}


def ngtdm(levels: np.ndarray, counts: np.ndarray, differences: np.ndarray) -> dict[str, float]:
    """`differences` sums, for each level, how far its voxels are from the mean of their neighbours."""
    voxels, total = counts.sum(), differences.sum()
    p = counts / voxels
    weighted = p * differences
    gaps = np.abs(np.subtract.outer(levels, levels))
    imbalance = np.abs(np.subtract.outer(levels * counts, levels * counts)).sum() / voxels
    return {
        "Busyness": weighted.sum() / imbalance if imbalance else 0,
        "Coarseness": 1 / weighted.sum() if total else COARSEST,
        "Complexity": np.sum(gaps * np.add.outer(weighted, weighted) / np.add.outer(p, p)) / voxels,
        "Contrast": p @ gaps**2 @ p * total / voxels / max(len(p) * (len(p) - 1), 1),
        "Strength": np.sum(np.add.outer(p, p) * gaps**2) / total if total else 0,
    }


def _entropy(shares: np.ndarray) -> float:
    shares = shares[shares > 0]
    return abs(shares @ np.log2(shares))


def _maximal_correlation(joint: np.ndarray, margin: np.ndarray) -> float:
    """The root of the second eigenvalue of Haralick's Q, which is similar to the square of this symmetric matrix."""
    used = np.flatnonzero(margin)
    scale = margin[used] ** -0.5
    return np.sort(np.abs(np.linalg.eigvalsh(joint[np.ix_(used, used)] * np.outer(scale, scale))))[-2]
