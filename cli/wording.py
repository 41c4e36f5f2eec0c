"""Results as words, the same in the terminal and in the report."""

import math
from typing import Any

SIMULATED = "Simulated data: no real patients."


def is_known(value: Any) -> bool:
    return value is not None and not (isinstance(value, float) and math.isnan(value))


def number(value: Any, digits: int = 2) -> str:
    if not is_known(value):
        return "–"
    return f"{value:.{digits}f}" if abs(value) < 1e4 else f"{value:.1e}"


def figures(value: Any, count: int) -> str:
    """To `count` significant figures, but with every digit before the point."""
    if not is_known(value):
        return "–"
    return f"{value:.0f}" if 10 ** (count - 1) <= abs(value) < 1e15 else f"{value:.{count}g}"


def interval(value: Any, low: Any, high: Any, digits: int = 2) -> str:
    bounds = f" ({number(low, digits)} to {number(high, digits)})" if is_known(value) and is_known(low) else ""
    return number(value, digits) + bounds


def p_value(p: Any) -> str:
    if not is_known(p):
        return "–"
    return "< 0.0001" if p < 1e-4 else f"{p:.2g}"


def p_clause(p: Any) -> str:
    if not is_known(p):
        return "p not available"
    return f"p {p_value(p)}" if p < 1e-4 else f"p = {p_value(p)}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def verdict(result: dict[str, Any]) -> tuple[str, str]:
    """For a row of model_comparison: a plain sentence, and the figures behind it."""
    c = f"C-index {interval(result['c_index'], result['c_low'], result['c_high'])}"
    size = f"{result['n']:,} patients, {result['events']:,} events"
    if result["empty_folds"]:
        size += f"; an empty model in {result['empty_folds']:,} of {result['folds']:,} folds"
    if result["plugin"] == "stage":
        return f"{result['model']} is the reference.", f"{c}; {size}."
    if is_known(result["c_stage"]):
        if result["n_paired"] < result["n"]:
            c += f"; among the {result['n_paired']:,} with a stage, {number(result['c_stage'] + result['c_diff'])}"
        c += f" against {number(result['c_stage'])} for stage"
    if result["adds_to_stage"] is None:
        return f"{result['model']} cannot be judged against stage: {result['note']}.", f"{c}; {size}."
    test = f"adjusted {p_clause(result['added_p_holm'])}"
    if result["added_coefficient"] <= 0:
        test += ", in the wrong direction"
    claim = "adds to stage" if result["adds_to_stage"] else "is not shown to add to stage"
    if result["adds_to_stage"] and result["has_covariates"] and result["plugin"] != "clinical":
        claim += ", perhaps only through its clinical covariates: compare it with the model `clinical`"
    return f"{result['model']} {claim}.", f"{c}; {test}; {size}."
