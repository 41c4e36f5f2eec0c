"""Simulated bulk expression of known mixtures of cells, and the signature that unmixes it."""

import numpy as np
import pandas as pd

from warehouse.config.genes import CHECKPOINT_GENES

_MARKERS_A_TYPE, _DIFFERING, _UNRELATED = 15, 20, 300
_HOUSEKEEPING = 15
"""The level of the last gene. Every real sample has some as high, by which log2 is told from other logarithms."""


def simulated_expression(fractions: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes by patients on a log2 scale, and the signature: genes by cell types, on a linear scale.

    `fractions` is patients by cell types. The checkpoint genes and those called SIMUP rise with the first cell
    type's share, and those called SIMDOWN fall. All other names are made up.
    """
    patients, types = fractions.shape
    is_marker = np.eye(types).repeat(_MARKERS_A_TYPE, axis=0)
    signature = rng.lognormal(3.5, 0.6, is_marker.shape) + is_marker * rng.lognormal(7, 0.5, is_marker.shape)
    mixed = np.log2(signature @ fractions.to_numpy().T) + rng.normal(0, 0.1, (len(signature), patients))

    rank = fractions.iloc[:, 0].rank().to_numpy()
    slopes = np.r_[
        rng.uniform(1, 3, len(CHECKPOINT_GENES)),
        rng.uniform(3, 8, _DIFFERING),
        -rng.uniform(3, 8, _DIFFERING),
        np.zeros(_UNRELATED),
    ]
    others = rng.uniform(6, 11, (len(slopes), 1)) + np.outer(slopes, (rank - rank.mean()) / patients)
    others += rng.lognormal(-0.5, 0.3, (len(slopes), 1)) * rng.normal(size=others.shape)
    others[-1] += _HOUSEKEEPING - others[-1].mean()

    markers = _numbered("SIMMARK", len(signature))
    genes = [*markers, *CHECKPOINT_GENES, *_numbered("SIMUP", _DIFFERING), *_numbered("SIMDOWN", _DIFFERING)]
    genes += _numbered("SIM", _UNRELATED)
    return (
        pd.DataFrame(np.vstack([mixed, others]).round(3), pd.Index(genes, name="gene"), list(fractions.index)),
        pd.DataFrame(signature.round(2), pd.Index(markers, name="gene"), list(fractions.columns)),
    )


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
