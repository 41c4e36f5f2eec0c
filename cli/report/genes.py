"""Features against mutations, and the genes and gene sets behind the features that a lasso keeps choosing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from cli.report.columns import numbers, p_values
from cli.report.page import Sources
from cli.report.panels import PAGE_INCHES, panels
from cli.report.parts import Group, Paragraph, Part, Section
from cli.report.style import COLOURS, DOTTED, GREY
from warehouse.config.genes import ExpressionSource

_LEVEL = 0.05
_MOST_PANELS, _MOST_FEATURES, _MOST_ROWS = 12, 30, 10


def section(sources: Sources) -> Section:
    config = sources.study.config
    parts: list[Part] = []
    if config.mutations:
        parts.append(Group("Mutations", list(_mutations(sources, config.mutations.min_share))))
    if config.expression:
        parts.append(Group("Expression", list(_expression(sources, config.expression))))
    return Section("Genes", parts)


def _mutations(sources: Sources, min_share: float) -> Iterator[Part]:
    tested = sources.query("select * from mutation_associations order by share_mutated desc, gene, p, feature")
    yield Paragraph(
        f"Each feature was compared between patients with and without a non-silent mutation, for each gene mutated in "
        f"more than {min_share * 100:g}% of sequenced patients, by the Mann-Whitney test. q is Benjamini and "
        "Hochberg's over one gene's features, and is not adjusted for the number of genes."
        if len(tested)
        else f"Nothing was tested: no gene is mutated in more than {min_share * 100:g}% of sequenced patients, or none "
        "of those patients has features."
    )
    for (cohort, feature_set), rows in tested.groupby(["cohort", "feature_set"]):
        name = f"{feature_set}, {cohort}"
        genes = rows.assign(found=rows["q"] < _LEVEL).groupby("gene", sort=False)
        shown = pd.DataFrame(
            {
                "Mutated": genes["n_mutated"].max(),
                "Wild type": genes["n_wild_type"].max(),
                "Features tested": genes["p"].count(),
                f"With q < {_LEVEL}": genes["found"].sum(),
                "Lowest q": p_values(genes["q"].min()),
            }
        ).reset_index(names="Gene")
        yield sources.grid(f"mutations {name}", f"Features of {feature_set} in cohort {cohort}.", rows, shown)
        found = rows[rows["q"] < _LEVEL].sort_values(["q", "p"], kind="stable")
        if found.empty:
            yield Paragraph(f"No feature of {feature_set} differs at q < {_LEVEL} for any gene.")
            continue
        drawn = found[found["gene"].isin(found["gene"].unique()[:_MOST_PANELS])].dropna(subset="fold_change")
        drawn = drawn.groupby("gene").head(_MOST_FEATURES)
        caption = (
            f"Fold change of medians, mutated over wild type, for {len(drawn)} of the {len(found)} differences with "
            f"q < {_LEVEL}: at most {_MOST_FEATURES} a gene, and none for a feature that has negative values."
        )
        if len(drawn):
            yield sources.with_data(sources.drawing(f"mutation dots {name}", caption, _fold_changes, drawn), found)


def _expression(sources: Sources, settings: ExpressionSource) -> Iterator[Part]:
    # Imported here because SciPy's statistics are slow to load, and most studies have no expression.
    from warehouse.statistics.expression import FEWEST_GENES, FEWEST_PATIENTS, SET_SIZES

    correlations = sources.query("select * from gene_correlations order by cohort, feature_set, feature, gene_rank")
    often = f"in more than {settings.min_share_chosen * 100:g}% of folds"
    if correlations.empty:
        yield Paragraph(
            f"Nothing was correlated: no current lasso chose a feature {often}, or fewer than {FEWEST_PATIENTS} "
            "patients have both it and expression."
        )
        return
    yield Paragraph(
        f"Each feature that a lasso chose {often} was correlated with each gene (Spearman). Its top genes are the "
        f"{settings.top_genes} strongest with |rho| of at least {settings.min_rho:g}."
        + (
            f" If there are {FEWEST_GENES} or more, sets with {SET_SIZES[0]} to {SET_SIZES[1]} measured genes were "
            "tested for over-representation among them (hypergeometric, against the measured genes; q is Benjamini and "
            "Hochberg's). The test takes genes to be independent, which co-expressed genes are not, so read it as a "
            "description."
            if settings.gene_sets
            else ""
        )
    )
    for (cohort, feature_set), rows in correlations.groupby(["cohort", "feature_set"]):
        yield from _feature_set(
            sources, rows, cohort, feature_set, fewest_genes=FEWEST_GENES if settings.gene_sets else None
        )


def _feature_set(
    sources: Sources, rows: pd.DataFrame, cohort: str, feature_set: str, *, fewest_genes: int | None
) -> Iterator[Part]:
    """`fewest_genes` is what a test of gene sets needs, or None if the study has no sets."""
    name = f"{feature_set}, {cohort}"
    sets = sources.rows("gene_set_enrichment", "feature, p, gene_set", cohort=cohort, feature_set=feature_set)
    found = sets[sets["q"] < _LEVEL]
    features = rows.groupby("feature")
    shown = pd.DataFrame({"Patients": features["n"].max(), "Top genes": features["is_top"].sum()})
    shown = shown.assign(**{"Strongest gene": features["gene"].first(), "rho": numbers(features["rho"].first())})
    shown["q"] = p_values(features["q"].first())
    if fewest_genes:
        counts = found["feature"].value_counts().reindex(shown.index, fill_value=0).astype(str)
        shown[f"Sets with q < {_LEVEL}"] = counts.where(shown["Top genes"] >= fewest_genes, "not tested")
    caption = f"Features of {feature_set} in cohort {cohort}."
    yield sources.grid(f"top genes {name}", caption, rows[rows["is_top"]], shown.reset_index(names="Feature"))

    leading = shown["Top genes"].nlargest(_MOST_PANELS).index
    strongest = rows[rows["feature"].isin(leading) & (rows["gene_rank"] <= _MOST_ROWS)]
    caption = "The strongest genes of each feature. Grey ones are not among its top genes."
    yield sources.with_data(sources.drawing(f"gene correlations {name}", caption, _correlations, strongest), strongest)
    if len(drawn := found[found["feature"].isin(leading)].groupby("feature").head(_MOST_ROWS)):
        caption = f"Gene sets with q < {_LEVEL}, at most {_MOST_ROWS} a feature, with top genes / measured genes."
        yield sources.with_data(sources.drawing(f"gene sets {name}", caption, _enrichment, drawn), sets)


def _fold_changes(rows: pd.DataFrame) -> Figure:
    genes = list(rows.groupby("gene", sort=False))
    figure, all_axes = panels(len(genes), height=1.1 + 0.15 * max(8, *(len(own) for _, own in genes)))
    strength = -np.log10(rows["q"].clip(lower=1e-300))
    scale = Normalize(-np.log10(_LEVEL), max(2, strength.max()))
    for axes, (gene, own) in zip(all_axes, genes, strict=True):
        own = own.sort_values("fold_change")
        axes.axvline(1, **DOTTED)
        dots = axes.scatter(own["fold_change"], range(len(own)), 26, strength[own.index], norm=scale, zorder=3)
        axes.set_yticks(range(len(own)), own["feature"].str[:28], size=7.5)
        axes.set(title=gene, xlabel="Fold change", ylim=(-0.8, len(own) - 0.2))
        axes.grid(axis="y", linewidth=0.3)
    figure.colorbar(dots, ax=all_axes, label="−log10 q", shrink=0.6, aspect=30)
    return figure


def _correlations(rows: pd.DataFrame) -> Figure:
    features = list(rows.groupby("feature"))
    figure, all_axes = panels(len(features), height=2.3)
    for axes, (feature, own) in zip(all_axes, features, strict=True):
        colours = np.where(own["is_top"], np.where(own["rho"] > 0, COLOURS[1], COLOURS[0]), GREY)
        axes.barh(range(len(own)), own["rho"], color=colours)
        axes.set_yticks(range(len(own)), own["gene"].str[:20], size=7.5)
        axes.set(title=feature[:40], xlabel="Spearman's rho", xlim=(-1, 1), ylim=(len(own) - 0.4, -0.6))
    return figure


def _enrichment(rows: pd.DataFrame) -> Figure:
    features = list(rows.groupby("feature"))
    figure = Figure((PAGE_INCHES, 0.5 + 0.45 * len(features) + 0.19 * len(rows)))
    heights = [len(own) for _, own in features]
    all_axes = figure.subplots(len(features), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (feature, own) in zip(all_axes, features, strict=True):
        # MSigDB's descriptions are only links.
        names = (
            own["gene_set"] + " " + own["description"].str.replace(r"^(https?://.*|(?i:na))$", "", regex=True)
        ).str[:70]
        bars = axes.barh(range(len(own)), -np.log10(own["q"].clip(lower=1e-300)))
        axes.bar_label(bars, own["overlap"].astype(str) + "/" + own["set_size"].astype(str), padding=3, size=7.5)
        axes.set_yticks(range(len(own)), names, size=7.5)
        axes.set(title=feature[:40], ylim=(len(own) - 0.4, -0.6))
    all_axes[-1].set_xlabel("−log10 q")
    return figure
