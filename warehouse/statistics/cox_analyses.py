"""The Cox tables: a model with stage, covariates and batch on its own patients; and each cohort's clinical factors."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict

import pandas as pd
import pyarrow as pa

from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.cox import RATIO_COLUMNS, fit_cox
from warehouse.statistics.evaluations import (
    COHORT_KEYS,
    STAGE_GROUPINGS,
    Row,
    batches,
    covariates_of,
    few_events,
    ordered_grades,
    ordered_stages,
    stage_covariates,
    tabulate,
    treatment_arms,
)
from warehouse.statistics.proportional_hazards import proportional_hazards_p
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT

_FEWEST_EVENTS_A_TERM = 5
_SCHEMA = (
    {"analysis": TEXT, "is_multivariable": BOOLEAN, "row_number": INTEGER}
    | dict.fromkeys(["covariate", "level", "reference"], TEXT)
    | {"n": INTEGER, "events": INTEGER}
    | dict.fromkeys(["coefficient", "standard_error", *RATIO_COLUMNS, "ph_p", "ph_global_p"], NUMBER)
    | {"apparent_c_index": NUMBER, "note": TEXT}
)


def cox_results(patients: pd.DataFrame) -> pa.Table:
    return tabulate(patients, _of_model, _SCHEMA)


def cohort_cox(patients: pd.DataFrame) -> pa.Table:
    return tabulate(patients, _of_cohort, _SCHEMA, COHORT_KEYS)


def _of_model(patients: pd.DataFrame) -> Iterator[Row]:
    blocks = {"grade": ordered_grades(patients).to_frame(), "risk": patients[["risk"]]}
    blocks |= {"stage": stage_covariates(patients)}
    blocks |= {name: ordered_stages(patients, name).to_frame() for name in STAGE_GROUPINGS}
    analyses = [[name] for name in blocks]
    if patients["plugin"][0] != "stage":
        analyses += [["grade", name] for name in (*STAGE_GROUPINGS, "stage")] + [["risk", "stage"]]
        with_stage = ["risk"] + ["stage"] * (not blocks["stage"].empty)
        blocks |= {"covariates": covariates_of(patients), "batch": batches(patients).to_frame()}
        if not blocks["covariates"].empty:
            analyses.append([*with_stage, "covariates"])
        if patients["batch"].nunique() > 1:
            analyses += [["risk", "batch"], [*with_stage, "batch"]][: len(with_stage)]
    return _analyses(patients, blocks, analyses)


def _of_cohort(patients: pd.DataFrame) -> Iterator[Row]:
    blocks = {name: values.to_frame() for name, values in covariates_of(patients).items()}
    blocks |= {"stage": stage_covariates(patients), "treatment": treatment_arms(patients).to_frame("treatment")}
    names = [name for name, block in blocks.items() if block.notna().any(axis=None)]
    return _analyses(patients, blocks, [[name] for name in names] + [names] * (len(names) > 1))


def _analyses(
    patients: pd.DataFrame, blocks: Mapping[str, pd.DataFrame], analyses: Sequence[Sequence[str]]
) -> Iterator[Row]:
    rows = (row for names in analyses for row in _analysis(patients, {name: blocks[name] for name in names}))
    return (row | {"row_number": number} for number, row in enumerate(rows, start=1))


def _analysis(patients: pd.DataFrame, blocks: dict[str, pd.DataFrame]) -> Iterator[Row]:
    about: Row = {"analysis": " + ".join(blocks), "is_multivariable": len(blocks) > 1}
    for name, block in blocks.items():
        if block.isna().all(axis=None):
            needs = {"stage": "stage", "tnm6": "stage groups with their letters"}.get(name, "stage groups")
            yield about | {"covariate": name, "note": f"unavailable: the data has no {needs}"}
            return
    time, event = patients["time_months"], patients["event"]
    fit = fit_cox(time, event, pd.concat(blocks.values(), axis="columns"))
    by_covariate, overall = proportional_hazards_p(fit)
    about |= {"n": fit.n, "events": fit.events, "ph_global_p": overall}
    fitted = fit.linear_predictor
    if fitted.nunique() > 1:
        about["apparent_c_index"] = harrell_c(*(each.loc[fitted.index].to_numpy() for each in (time, event, fitted)))
    caution = few_events(fit.events)
    if not caution and fit.events < _FEWEST_EVENTS_A_TERM * len(fit.fitted_terms):
        caution = f"too few events ({fit.events}) for {len(fit.fitted_terms)} terms"
    for term in fit.terms:
        checks = {"ph_p": by_covariate.get(term.covariate), "note": term.note or caution}
        yield about | asdict(term) | term.estimates() | checks
