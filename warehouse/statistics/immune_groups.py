"""What differs between the high and low groups of an immune score, and what follows the score.

`groups` is always rows of immune_groups, and `levels` is patients by genes.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.config.genes import ExpressionSource
from warehouse.readers.gene_names import gene_key
from warehouse.readers.names import skeleton
from warehouse.statistics.expression import FEWEST_PATIENTS
from warehouse.statistics.levels import MixedScales, UnclearScale, scale_of, to_log2
from warehouse.statistics.moderated_t import adjusted, moderated_t
from warehouse.tables import INTEGER, NUMBER, TEXT, Schema, typed

FEWEST_IN_A_GROUP = 3
_UNEVEN_DEPTH = 1.2

_KEYS = ["evaluation_key", "run_id", "model", "trained_on", "cohort"]
_SIZES = dict.fromkeys(["n_high", "n_low"], INTEGER)
_FRACTIONS = (
    dict.fromkeys([*_KEYS[1:], "cell_type"], TEXT)
    | _SIZES
    | dict.fromkeys(["median_high", "median_low", "p", "q", "r", "r_p"], NUMBER)
    | {"note": TEXT}
)
_CHECKPOINTS = (
    dict.fromkeys([*_KEYS, "gene"], TEXT)
    | {"n": INTEGER}
    | dict.fromkeys(["r", "r_low", "r_high", "p", "q", "rho"], NUMBER)
    | {"note": TEXT}
)
_DIFFERENCES = (
    dict.fromkeys([*_KEYS, "gene"], TEXT)
    | _SIZES
    | dict.fromkeys(["log_fold_change", "mean_level", "t", "df", "p", "q"], NUMBER)
    | dict.fromkeys(["change", "scale", "note"], TEXT)
)
# The paper, like most people, calls these by their proteins.
_PROTEINS = {"pd1": "PDCD1", "pdl1": "CD274", "pdl2": "PDCD1LG2", "ctla4": "CTLA4", "lag3": "LAG3", "tim3": "HAVCR2"}


def group_fractions(groups: pd.DataFrame, composition: pd.DataFrame) -> pa.Table:
    """Mann and Whitney's test of each cell type, two-sided, and its Pearson correlation with the score."""
    fractions = composition.pivot(index="patient_id", columns="cell_type", values="fraction")
    results = []
    for about, patients in _cohorts(groups, fractions):
        rows = pd.DataFrame(
            {"cell_type": name} | _compared(patients, values.dropna())
            for name, values in fractions.loc[patients.index].items()
        )
        results.append(rows.assign(q=adjusted(rows["p"]), **about))
    return _stacked(results, _FRACTIONS)


def checkpoint_correlations(groups: pd.DataFrame, levels: pd.DataFrame, settings: ExpressionSource) -> pa.Table:
    """Pearson's r of the score with each gene's log2 level, with Fisher's 95% interval, and Spearman's rho."""
    measured = {gene_key(gene): gene for gene in levels.columns}
    wanted = [gene_key(_PROTEINS.get(skeleton(gene), gene)) for gene in settings.checkpoint_genes]
    genes = list(dict.fromkeys(measured.get(key, key) for key in wanted))
    values, problem = levels.reindex(columns=genes), None
    try:
        values = to_log2(values, _scale(levels, settings)) if len(levels) else values
    except MixedScales as error:
        values, problem = values * np.nan, str(error).removesuffix(".")
    except UnclearScale:
        pass  # Another base, or centring, would not change a correlation.
    results = []
    for about, patients in _cohorts(groups, levels):
        rows = pd.DataFrame(
            {"gene": gene} | _correlated(patients["risk"], own.dropna())
            for gene, own in values.loc[patients.index].items()
        ).reindex(columns=list(_CHECKPOINTS))
        note = rows["note"].where(rows["gene"].isin(levels.columns), "not in the expression table, or constant")
        results.append(rows.assign(q=adjusted(rows["p"]), note=problem or note, **about))
    return _stacked(results, _CHECKPOINTS)


def differential_expression(groups: pd.DataFrame, levels: pd.DataFrame, settings: ExpressionSource) -> pa.Table:
    """High against low, by the moderated t on log2 levels. Where there can be no test, one row says why."""
    results = []
    for about, patients in _cohorts(groups, levels):
        high, low = (patients.index[patients["risk_group"] == group] for group in ("high", "low"))
        try:
            scale, note = _scale(levels, settings), _why_no_test(patients)
        except UnclearScale as error:
            note = str(error)
        if note:
            results.append(pd.DataFrame([about | {"n_high": len(high), "n_low": len(low), "note": note}]))
            continue
        rows = moderated_t(*(to_log2(levels.loc[each].to_numpy(), scale) for each in (high, low)))
        change = rows["log_fold_change"]
        differs = (rows["q"] < settings.max_adjusted_p) & (change.abs() >= settings.min_log_fold_change)
        rows["change"] = pd.Series(np.where(change > 0, "up", "down")).where(differs)
        rows = rows.rename(columns={"n_first": "n_high", "n_second": "n_low"})
        results.append(rows.assign(gene=levels.columns, scale=scale, **about))
    return _stacked(results, _DIFFERENCES)


def _cohorts(groups: pd.DataFrame, values: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """Each run and cohort, with those of its patients who have a row in `values`."""
    for keys, patients in groups[groups["patient_id"].isin(values.index)].groupby(_KEYS):
        yield dict(zip(_KEYS, keys, strict=True)), patients.set_index("patient_id").sort_index()


def _scale(levels: pd.DataFrame, settings: ExpressionSource) -> str:
    values = levels.to_numpy()
    scale = scale_of(values, list(levels.index), settings.path, settings.scale)
    if scale == "linear" and not settings.scale and not np.any(values % 1 > 0):
        totals = np.nansum(values, axis=1)
        if totals.max() > _UNEVEN_DEPTH * totals.min():
            raise MixedScales(
                f"{settings.path} seems to hold raw counts, as its levels are whole numbers whose totals differ "
                "between samples. Normalise them, such as to TPM, or state `scale: linear` if they are normalised."
            )
    return scale


def _why_no_test(patients: pd.DataFrame) -> str | None:
    if len(patients) > 1 and patients["risk"].nunique() == 1:
        return "the score is the same for every patient"
    high = int((patients["risk_group"] == "high").sum())
    if min(high, len(patients) - high) < FEWEST_IN_A_GROUP:
        return f"{high} high and {len(patients) - high} low patients, where each group needs {FEWEST_IN_A_GROUP}"
    return None


def _compared(patients: pd.DataFrame, values: pd.Series) -> dict[str, object]:
    patients = patients.loc[values.index]
    high, low = (values[patients["risk_group"] == group] for group in ("high", "low"))
    note = _why_no_test(patients) or ("it does not vary" if values.nunique() < 2 else None)
    correlation = _correlated(patients["risk"], values)
    return {
        "n_high": len(high),
        "n_low": len(low),
        "median_high": high.median(),
        "median_low": low.median(),
        "p": np.nan if note else stats.mannwhitneyu(high, low).pvalue,
        "r": correlation.get("r", np.nan),
        "r_p": correlation.get("p", np.nan),
        "note": note,
    }


def _correlated(risk: pd.Series, values: pd.Series) -> dict[str, object]:
    risk = risk[values.index]
    if len(values) < FEWEST_PATIENTS:
        return {"n": len(values), "note": f"fewer than {FEWEST_PATIENTS} patients have both a score and a level"}
    if np.ptp(risk) < 1e-9 or values.nunique() < 2:
        note = "it does not vary" if values.nunique() < 2 else "the score is the same for every patient"
        return {"n": len(values), "note": note}
    test = stats.pearsonr(risk, values)
    low, high = test.confidence_interval()
    rho = risk.rank().corr(values.rank())
    return {"n": len(values), "r": test.statistic, "r_low": low, "r_high": high, "p": test.pvalue, "rho": rho}


def _stacked(frames: list[pd.DataFrame], schema: Schema) -> pa.Table:
    return pa.concat_tables([typed(frame, schema) for frame in frames or [pd.DataFrame()]])
