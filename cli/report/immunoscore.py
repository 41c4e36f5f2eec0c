"""How the ImmunoScore and its radiomic form were chosen, and how they divide and classify patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from cli import wording
from cli.report.columns import hazard_ratios, once, p_values
from cli.report.page import Result, Sources, label, place
from cli.report.panels import PAGE_INCHES, finish_roc, panels, say
from cli.report.parts import Group, Part, Section
from cli.report.style import COLOURS, DOTTED, GREY

_MOST_NAMED = 20
_LONGEST_NAME = 48
_FAINT = "#d0d0d0"


def section(sources: Sources) -> Section:
    runs = sources.query("""
        select distinct run_id, runs.model, runs.endpoint, is_radiomic, finished_at_utc
        from immunoscore_patients join runs using (run_id) order by finished_at_utc
    """)
    groups: list[Part] = []
    for run in runs.itertuples():
        name = f"{run.model} on {run.endpoint}"
        results = [result for result in sources.results if result["run_id"] == run.run_id]
        parts = [_splits(sources, name, results), *_lasso(sources, run.run_id, name, run.is_radiomic)]
        if run.is_radiomic:
            parts += [*_relief(sources, run.run_id, name), *(_roc(sources, result) for result in results)]
        groups.append(Group(name, parts))
    return Section("ImmunoScore", groups)


def _splits(sources: Sources, name: str, results: list[Result]) -> Part:
    rows = pd.DataFrame(results)[["run_id", "endpoint", "cohort", "is_cross_validated"]].merge(
        sources.query("select * from immunoscore_splits order by cut_off desc")
    )
    where = rows.apply(place, axis="columns") + rows["is_cross_validated"].map({True: " (held out)", False: ""})
    shown = pd.DataFrame({"Endpoint, cohort": once(where, where), "Cut at the": rows["cut_off"]})
    shown["High"], shown["Low"] = rows["n_high"], rows["n"] - rows["n_high"]
    shown["Hazard ratio (95% CI)"], shown["Log-rank p"] = hazard_ratios(rows), p_values(rows["logrank_p"])
    caption = (
        "High against low. The training median is frozen with the model, as it must be for a new patient, and the rest "
        "of this report uses it. The cohort's own median absorbs a shift between platforms, but needs the whole cohort."
    )
    return sources.grid(f"immunoscore splits {name}", caption, rows, shown.assign(Note=rows["note"]))


def _lasso(sources: Sources, run_id: str, name: str, is_label: bool) -> Iterator[Part]:
    path, curves = (sources.rows(mart, run_id=run_id) for mart in ("immunoscore_path", "immunoscore_penalties"))
    if not curves["fold"].isna().any():
        return
    caption = (
        f"The lasso of the final {'ImmunoScore that is the label' if is_label else 'model'}: coefficients before the "
        "Cox refit, and the cross-validated deviance with its standard error. The dotted line is the chosen penalty, "
        "and the ticks below are those that the folds chose."
    )
    picture = sources.drawing(f"immunoscore lasso {name}", caption, _lasso_figure, path[path["fold"].isna()], curves)
    picture.files["path csv"] = sources.table_file(f"immunoscore path {name}", path)["csv"]
    picture.files["deviance csv"] = sources.table_file(f"immunoscore penalties {name}", curves)["csv"]
    yield picture


def _relief(sources: Sources, run_id: str, name: str) -> Iterator[Part]:
    weights, curves = (sources.rows(mart, run_id=run_id) for mart in ("relief_weights", "relief_auc"))
    if not curves["fold"].isna().any():
        return
    caption = (
        "The final model's Relief weights, and its inner cross-validated AUC by number of features, with the standard "
        "error. The dotted line is the chosen number, and the ticks below are those that the folds chose. The peak "
        "was picked, so it flatters: judge the model by the held-out curves."
    )
    final = weights[weights["fold"].isna()]
    picture = sources.drawing(f"relief {name}", caption, _relief_figure, final, curves)
    picture.files["weights csv"] = sources.table_file(f"relief weights {name}", weights)["csv"]
    picture.files["auc csv"] = sources.table_file(f"relief auc {name}", curves)["csv"]
    yield picture


def _roc(sources: Sources, result: Result) -> Part:
    own = sources.mart("immunoscore_roc", result, "false_positive_rate, true_positive_rate")
    auc, curves = sources.mart("horizon_auc", result, "horizon_months"), sources.mart("horizon_roc", result)
    caption = (
        f"{label(result)}: ROC curves for a high ImmunoScore and for survival, with 95% intervals. Neither the SVM nor "
        "the ImmunoScore that labels a patient was trained on that patient."
    )
    return sources.with_data(
        sources.drawing(f"radiomic roc {label(result)}", caption, _roc_figure, own, auc, curves), own
    )


def _lasso_figure(path: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure = Figure((PAGE_INCHES, 3.6))
    left, right = figure.subplots(1, 2, sharex=True)
    chosen = _search(right, curves, "penalty", "deviance")
    right.set(xlabel="Penalty", ylabel="Partial likelihood deviance")
    sizes = path[path["penalty"] == chosen].set_index("cell_type")["coefficient"]
    named = sizes[sizes != 0].abs().nlargest(_MOST_NAMED).index
    lines = dict(list(path.groupby("cell_type")))
    for cell_type in sizes.index.difference(named):
        left.plot(lines[cell_type]["penalty"], lines[cell_type]["coefficient"], color=_FAINT, linewidth=0.8)
    handles = []
    for number, cell_type in enumerate(named):
        dashes, colour = divmod(number, len(COLOURS) - 1)  # The last colour is grey.
        style = {"color": COLOURS[colour], "linestyle": ["-", "--", "-."][dashes], "linewidth": 1.2}
        handles += left.plot(lines[cell_type]["penalty"], lines[cell_type]["coefficient"], **style)
    left.axvline(chosen, **DOTTED)
    title = f"{(sizes != 0).sum() or 'None'} chosen"
    left.set(title=title, xlabel="Penalty", ylabel="Coefficient for one SD (above 0 is worse)")
    if handles:
        figure.legend(handles, named.str[:_LONGEST_NAME], loc="outside left center", fontsize="small")
    return figure


def _relief_figure(weights: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure = Figure((PAGE_INCHES, 3.8))
    axes = figure.subplot_mosaic([["best", "kept"], ["best", "auc"]], width_ratios=[1, 1.3])
    colours = np.where(weights["is_used"], COLOURS[0], _FAINT)
    best = weights.head(_MOST_NAMED)
    axes["best"].barh(best["feature_rank"], best["weight"], color=colours[: len(best)])
    axes["best"].set_yticks(best["feature_rank"], best["feature"].map(_shortened), size="small")
    title = f"{weights['is_used'].sum()} used (blue)"
    axes["best"].set(title=title, xlabel="Relief weight", ylim=(len(best) + 0.6, 0.4))
    axes["kept"].bar(weights["feature_rank"], weights["weight"], width=1, color=colours)
    axes["kept"].set(title=f"The {len(weights)} that were kept", xlabel="Rank", ylabel="Relief weight")
    axes["auc"].axhline(0.5, color=GREY, linewidth=0.8)
    _search(axes["auc"], curves, "features", "auc")
    axes["auc"].set(xlabel="Number of features", ylabel="Inner AUC")
    return figure


def _shortened(name: str) -> str:
    """A radiomic feature's name starts with its filter and ends with what it is."""
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _search(axes: Axes, curves: pd.DataFrame, setting: str, measure: str) -> float:
    """The final model's curve over a setting, and each fold's choice. Returns the final model's."""
    final, folds = curves[curves["fold"].isna()], curves[curves["fold"].notna() & curves["is_chosen"]]
    x, y, error = final[setting], final[measure], final[f"{measure}_error"]
    chosen = float(x[final["is_chosen"]].iloc[0])
    axes.fill_between(x, y - error, y + error, color=COLOURS[0], alpha=0.13, linewidth=0)
    axes.plot(x, y, ".-", color=COLOURS[0], markersize=3, linewidth=1)
    axes.axvline(chosen, **DOTTED)
    axes.plot(folds[setting], np.full(len(folds), 0.03), "|", color=COLOURS[1], transform=axes.get_xaxis_transform())
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    return chosen


def _roc_figure(own: pd.DataFrame, auc: pd.DataFrame, curves: pd.DataFrame) -> Figure:
    figure, (left, right) = panels(2, height=3.7, width=4)
    first, lines = own.iloc[0], auc.dropna(subset="auc")
    if pd.isna(first["auc"]):
        say(left, first["note"])
    else:
        counts = f"{first['n_high']:,} high, {first['n_low']:,} low"
        _curve(left, own, counts, first, f"\n{first['note']}" if pd.notna(first["note"]) else "")
    for _, row in lines.iterrows():
        points = curves[curves["horizon_months"] == row["horizon_months"]]
        _curve(right, points, f"{row['horizon_months']:g} months", row)
    if lines.empty:
        say(right, auc["note"].iloc[0])
    for axes, title in ((left, "High against low ImmunoScore"), (right, "The event, by a given time")):
        axes.set(title=title, aspect="equal")
        if axes.lines:
            finish_roc(axes, fontsize="small")
    return figure


def _curve(axes: Axes, points: pd.DataFrame, name: str, about: pd.Series, remark: str = "") -> None:
    auc = wording.interval(*about[["auc", "auc_low", "auc_high"]].astype(float))
    legend = f"{name}: AUC {auc}{remark}"
    axes.plot(points["false_positive_rate"], points["true_positive_rate"], label=legend, linewidth=1.2)
