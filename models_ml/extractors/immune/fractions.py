"""From the files of expression and of a signature to a table of fractions."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from models_ml.extractors.immune.deconvolution import deconvolve
from models_ml.extractors.immune.quantiles import mean_quantiles, normalised
from warehouse.config.genes import ExpressionSource, LevelsFile, Signature
from warehouse.errors import StudyError, listing
from warehouse.progress import progress
from warehouse.readers.files import open_table
from warehouse.readers.gene_matrix import read_levels
from warehouse.readers.gene_names import gene_key, is_date
from warehouse.readers.signature import read_signature
from warehouse.statistics.levels import UnclearBase, scale_of, to_linear

log = logging.getLogger("oncomart")

_FIT = ["P-value", "Correlation", "RMSE", "Signature genes"]
_GENES_A_TYPE = 2
_CLOSE_FIT = 0.95


def fraction_table(root: Path, source: ExpressionSource, settings: Signature) -> pd.DataFrame:
    """A row for each sample: `patient_id` as typed, the cell types, and the fit. Empty where nothing can be fitted."""
    signature = read_signature(root / Path(settings.path).expanduser(), settings)
    levels = _linear_levels(root, source, settings, signature)
    values, columns = levels.to_numpy(), levels.columns.get_indexer(signature.index)
    if settings.quantile_reference:
        quantiles = mean_quantiles(_reference(root, settings.quantile_reference, settings, signature, levels.columns))
        values = np.array([normalised(row, quantiles) for row in values])
    # Every sample's genes are in the signature's order, whatever the file's.
    values, matrix = values[:, columns[columns >= 0]], signature.to_numpy()[columns >= 0]
    needed = _genes_needed(signature, settings)

    rows = np.full((len(values), signature.shape[1] + len(_FIT)), np.nan)
    for place in progress(range(len(values)), "Deconvolving"):
        has = ~np.isnan(values[place])
        own, pure = values[place, has], matrix[has]
        rows[place, -1] = len(own)
        if len(own) < needed:
            continue
        if settings.quantile_normalise and not settings.quantile_reference:
            own = normalised(own, np.sort(pure.mean(axis=1)))
        if fit := deconvolve(pure, own, settings.permutations):
            rows[place, :-1] = *fit.fractions, fit.p_value, fit.correlation, fit.rmse

    failed = levels.index[np.isnan(rows[:, 0])]
    why = f"fewer than {needed} of the signature's genes have a level, they do not vary, or no cell type fits them"
    if len(failed) == len(levels):
        raise StudyError(f"No sample of {source.path} can be deconvolved: in each, {why}.")
    log.info(
        "Immune fractions: %d samples, on %d of the signature's %d genes.",
        *(len(levels) - len(failed), len(matrix), len(signature)),
    )
    if len(failed):
        log.info("There are none for %s: %s.", listing(failed), why)
    return pd.DataFrame(rows, levels.index.rename("patient_id"), [*signature.columns, *_FIT]).reset_index()


def _genes_needed(signature: pd.DataFrame, settings: Signature) -> int:
    return max(int(np.ceil(settings.min_overlap * len(signature) - 1e-9)), _GENES_A_TYPE * signature.shape[1])


def _linear_levels(root: Path, file: LevelsFile, settings: Signature, signature: pd.DataFrame) -> pd.DataFrame:
    """Samples by gene keys. Of a repeated gene, each sample has its own highest level."""
    with open_table(root / Path(file.path).expanduser(), file.path, file) as table:
        matrix = read_levels(table, set(signature.index))
    names = [name for name in matrix.genes if name]
    keys = pd.Index([name and gene_key(name) for name in matrix.genes])
    absent, needed = signature.index.difference(keys.dropna()), _genes_needed(signature, settings)
    if (shared := len(signature) - len(absent)) < needed:
        raise StudyError(
            f"{file.path} has {shared:,} of the {len(signature):,} genes of {settings.path}, and {needed:,} are "
            f"needed. It names genes such as {listing(names[:3])}"
            + (f", and lacks {listing(absent, 3)}" if len(absent) else "")
            + ". Both files must name genes in the same way, and the expression table should hold all genes, not a "
            f"selection. The need is `min_overlap` ({settings.min_overlap:g}) of the signature, and at least "
            f"{_GENES_A_TYPE} genes for each cell type."
        )
    if dates := sorted(filter(is_date, names)):
        log.info("%s has dates for genes, and which genes they were cannot be told: %s.", file.path, listing(dates))
    genes = pd.DataFrame(matrix.values.T, keys, matrix.samples).groupby(level=0).max().T
    try:
        scale = scale_of(matrix.values, matrix.samples, file.path, file.scale)
    except UnclearBase:
        if not _mixes_as_log2(genes, signature):
            raise
        scale = "log2"
    log.info("%s is read as %s levels%s.", file.path, scale, "" if file.scale else " (if not, state its `scale`)")
    return pd.DataFrame(to_linear(genes.to_numpy(), scale), genes.index, genes.columns)


def _mixes_as_log2(levels: pd.DataFrame, signature: pd.DataFrame) -> bool:
    """Whether, read as log2, the samples are close mixtures of the signature, and closer than on any other scale.

    Only a close fit tells: noisy levels, such as a tumour's, fit better under too low a base.
    """
    levels = levels.reindex(columns=signature.index).dropna(axis="columns")
    if levels.shape[1] < _GENES_A_TYPE * (signature.shape[1] + 1):
        return False
    design = np.column_stack([signature.loc[levels.columns], np.ones(levels.shape[1])])

    def unexplained(scale: str) -> float:
        linear = to_linear(levels.to_numpy(), scale).T
        residuals, spread = linear - design @ np.linalg.lstsq(design, linear)[0], linear.var(axis=0)
        return float(np.median(np.divide(residuals.var(axis=0), spread, np.ones_like(spread), where=spread > 0)))

    return unexplained("log2") < min(1 - _CLOSE_FIT**2, *map(unexplained, ("linear", "ln", "log10")))


def _reference(
    root: Path, file: LevelsFile, settings: Signature, signature: pd.DataFrame, genes: pd.Index
) -> np.ndarray:
    """The reference's levels of the study's genes. Ranks among other genes would mean something else."""
    levels = _linear_levels(root, file, settings, signature)
    shared = levels.columns.intersection(genes)
    if len(shared) < 0.9 * len(genes):
        raise StudyError(
            f"{file.path} has {len(shared):,} of the expression table's {len(genes):,} genes. A `quantile_reference` "
            "needs nine tenths of them: use samples from the same platform."
        )
    return levels[shared].to_numpy()
