"""Every model beside stage."""

import pandas as pd
from matplotlib.figure import Figure

from cli.report.page import Paragraph, Part, Section, Sources, intervals, numbers, p_values
from cli.report.style import COLOURS, GREY


def section(sources: Sources) -> Section:
    parts: list[Part] = []
    results = pd.DataFrame(sources.results)
    for (endpoint, cohort), group in results.groupby(["endpoint", "cohort"], sort=False) if len(results) else []:
        name = f"{endpoint}, {cohort}"
        shown = pd.DataFrame(
            {
                "Model": group["model"],
                "Patients": group["n"],
                "Events": group["events"],
                "C-index (95% CI)": intervals(group, "c_index", "c_low", "c_high", 3),
                "Stage's C": numbers(group["c_stage"], 3),
                "Difference (95% CI)": intervals(group, "c_diff", "c_diff_low", "c_diff_high", 3),
                "Log-rank p": p_values(group["logrank_p"]),
                "Added to stage, adjusted p": p_values(group["added_p_holm"]),
            }
        )
        parts.append(sources.grid(f"model comparison {name}", f"Endpoint {endpoint}, cohort {cohort}.", group, shown))
        parts.append(sources.picture(f"c-index {name}", f"Harrell's C with 95% intervals: {name}.", _forest(group)))
    if parts:
        parts.append(
            Paragraph(
                "Each patient was scored by a model that never saw them. Intervals resample patients; for "
                "cross-validated scores they omit the variation from training, and so are somewhat too narrow. "
                "A model adds to stage if, in a Cox model with stage, its risk has a positive coefficient and a "
                "likelihood-ratio p below 0.01 after Holm's adjustment across models."
            )
        )
    return Section("Models against stage", parts)


def _forest(results: pd.DataFrame) -> Figure:
    figure = Figure((6, 0.8 + 0.26 * len(results)))
    axes = figure.subplots()
    places = range(len(results))
    colours = [GREY if plugin == "stage" else COLOURS[0] for plugin in results["plugin"]]
    axes.axvline(0.5, color=GREY, linestyle=":", linewidth=1)
    axes.hlines(places, results["c_low"].astype(float), results["c_high"].astype(float), colours)
    axes.scatter(results["c_index"].astype(float), places, c=colours)
    axes.set_yticks(places, results["model"])
    axes.set(xlabel="C-index (0.5 is chance)", ylim=(len(results) - 0.4, -0.6))
    return figure
