"""The Cox table: a model's grade and each TNM grouping, alone and together, on the model's own patients."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.added_value import stage_covariates
from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.cox import fit_cox
from warehouse.statistics.evaluations import FEWEST_EVENTS, KEYS, Row, each_evaluation, ordered_grades, ordered_stages
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, typed

GROUPINGS = ("tnm2", "tnm3", "tnm6")
_SCHEMA = (
    KEYS
    | {"analysis": TEXT, "is_multivariable": BOOLEAN, "row_number": INTEGER}
    | dict.fromkeys(["covariate", "level", "reference"], TEXT)
    | {"n": INTEGER, "events": INTEGER}
    | dict.fromkeys(["coefficient", "standard_error", "hazard_ratio", "hr_low", "hr_high", "p"], NUMBER)
    | {"apparent_c_index": NUMBER, "note": TEXT}
)


def cox_results(patients: pd.DataFrame) -> pa.Table:
    return typed(each_evaluation(patients, _analyses), _SCHEMA)


def _analyses(patients: pd.DataFrame) -> Iterator[Row]:
    blocks = {
        "grade": pd.DataFrame({"grade": ordered_grades(patients)}),
        "risk": patients[["risk"]],
        "stage": stage_covariates(patients),
    } | {name: pd.DataFrame({name: ordered_stages(patients, name)}) for name in GROUPINGS}
    analyses = [[name] for name in blocks]
    if patients["plugin"][0] != "stage":
        analyses += [["grade", name] for name in (*GROUPINGS, "stage")] + [["risk", "stage"]]
    rows = (row for parts in analyses for row in _analysis(patients, {name: blocks[name] for name in parts}))
    for number, row in enumerate(rows, start=1):
        yield row | {"row_number": number}


def _analysis(patients: pd.DataFrame, blocks: dict[str, pd.DataFrame]) -> Iterator[Row]:
    about = {"analysis": " + ".join(blocks), "is_multivariable": len(blocks) > 1}
    for name, block in blocks.items():
        if block.isna().all(axis=None):
            needs = {"stage": "stage", "tnm6": "stage groups with their letters"}.get(name, "stage groups")
            yield about | {"covariate": name, "note": f"unavailable: the data has no {needs}"}
            return
    time, event = patients["time_months"], patients["event"]
    fit = fit_cox(time, event, pd.concat(blocks.values(), axis="columns"))
    fitted = fit.linear_predictor
    about |= {"n": fit.n, "events": fit.events, "apparent_c_index": np.nan}
    if fitted.nunique() > 1:
        about["apparent_c_index"] = harrell_c(*(each[fitted.index].to_numpy() for each in (time, event, fitted)))
    caution = f"too few events to rely on ({fit.events})" if fit.events < FEWEST_EVENTS else None
    for term in fit.terms:
        yield about | asdict(term) | term.estimates() | {"note": term.note or caution}
