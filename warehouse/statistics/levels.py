"""Whether expression levels are logarithms, and changing their scale."""

import numpy as np

from warehouse.errors import StudyError, listing

HIGHEST_LOG = 50
"""CIBERSORT's test: levels that stay below it are logarithms."""
_HIGHEST_LN = 13
"""Log2 levels of a whole transcriptome pass it. Natural logarithms of TPM or of an array's intensities do not."""
_FEWEST_FOR_CENTRING = 5
_BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}


class UnclearScale(StudyError):
    pass


class UnclearBase(UnclearScale):
    """All samples are on one scale, and its levels are too low to say which."""


class MixedScales(UnclearScale):
    """Some samples are not on the scale of the others, or on the stated one."""


def scale_of(values: np.ndarray, samples: list[str], label: str, stated: str | None) -> str:
    """For (samples, genes): the stated scale, or else `linear` or `log2` by each sample's own highest level.

    Other samples can cause a refusal, but never change how one is read.
    """
    highest = np.fmax.reduce(values, axis=1)
    is_log, is_linear = (highest > 0) & (highest < HIGHEST_LOG), highest >= HIGHEST_LOG
    if stated in _BASES and is_linear.any():
        raise MixedScales(f"{label} has a level of {np.nanmax(values):g}, so its `scale` cannot be {stated}.")
    if stated:
        return stated
    if _is_centred(values):
        raise UnclearScale(
            f"The genes of {label} are centred on zero, like z-scores or log ratios. Use the levels before centring, "
            "or state `scale` in study.yml if they are not centred."
        )
    if is_log.any() and is_linear.any():
        few, side = (is_log, "stay below") if is_log.sum() <= is_linear.sum() else (is_linear, "reach")
        raise MixedScales(
            f"In {label}, only the levels of {listing(np.array(samples)[few], 3)} {side} {HIGHEST_LOG}, as if some "
            f"samples were logarithms and others not. Put all on one scale, or state `scale: linear` if they are."
        )
    if not (highest >= _HIGHEST_LN).any():
        raise UnclearBase(
            f"The levels in {label} are all below {_HIGHEST_LN}, so log2 cannot be told from other logarithms. "
            "State its `scale` in study.yml: `linear`, `log2`, `log10` or `ln`."
        )
    return "linear" if is_linear.any() else "log2"


def to_linear(values: np.ndarray, scale: str) -> np.ndarray:
    return values if scale == "linear" else _BASES[scale] ** values


def to_log2(values: np.ndarray, scale: str) -> np.ndarray:
    """Linear levels become log2(level + 1), with negative ones taken as 0."""
    return np.log2(np.maximum(values, 0) + 1) if scale == "linear" else values * np.log2(_BASES[scale])


def _is_centred(values: np.ndarray) -> bool:
    """Whether nearly every gene has levels on both sides of zero."""
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    has_both = ((lowest < 0) & (highest > 0))[lowest < highest]
    return len(values) >= _FEWEST_FOR_CENTRING and has_both.sum() > 0.9 * len(has_both)
