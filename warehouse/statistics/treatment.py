"""Treated against untreated patients within risk groups. Observational: treatment was not assigned at random."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa

from warehouse.statistics.cox import RATIO_COLUMNS, contrast, interaction_p
from warehouse.statistics.evaluations import (
    Row,
    covariates_of,
    ordered_grades,
    ordered_stages,
    stage_covariates,
    tabulate,
)
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT

ALL_STAGES = "all stages"


def stratum_name(stages: Sequence[str]) -> str:
    return "stage " + " and ".join(stages)


def treatment_strata(patients: pd.DataFrame, stage_sets: Sequence[Sequence[str]]) -> dict[str, pd.Series]:
    """Patients whose treatment is known: all of them, each chosen set of major stages, and each stage alone."""
    sets = [*stage_sets, *([stage] for stage in ordered_stages(patients, "tnm3").cat.categories)]
    strata = {ALL_STAGES: pd.Series(True, patients.index)}
    strata |= {stratum_name(stages): patients["tnm3"].isin(stages) for stages in sets}
    strata = {name: is_member & patients["is_treated"].notna() for name, is_member in strata.items()}
    return {name: is_member for name, is_member in strata.items() if is_member.any()}


def treatment_benefit(patients: pd.DataFrame, stage_sets: Sequence[Sequence[str]]) -> pa.Table:
    def rows(evaluation: pd.DataFrame) -> Iterator[Row]:
        strata = treatment_strata(evaluation, stage_sets)
        for number, (stages, is_member) in enumerate(strata.items(), start=1):
            yield from ({"stages": stages, "stages_order": number} | row for row in _benefit(evaluation[is_member]))

    schema = {"stages": TEXT, "stages_order": INTEGER, "risk_group": TEXT, "is_adjusted": BOOLEAN}
    schema |= dict.fromkeys(["n", "events", "n_treated"], INTEGER)
    schema |= dict.fromkeys([*RATIO_COLUMNS, "interaction_p"], NUMBER) | {"design": TEXT, "note": TEXT}
    return tabulate(patients[patients["plugin"] != "stage"], rows, schema)


def _benefit(patients: pd.DataFrame) -> Iterator[Row]:
    adjusters = pd.concat([stage_covariates(patients), covariates_of(patients)], axis="columns", ignore_index=True)
    is_treated, groups = patients["is_treated"].astype(bool), ordered_grades(patients, "risk_group")
    for used in (adjusters[[]], adjusters)[: 1 + bool(adjusters.shape[1])]:
        about = {"is_adjusted": bool(used.shape[1]), "design": "observational"}
        about["interaction_p"] = interaction_p(patients, is_treated, groups, used)
        for group in groups.cat.categories:
            own = (groups == group) & used.notna().all(axis="columns")
            counts = {"risk_group": group, "n_treated": is_treated[own].sum()}
            yield about | counts | contrast(patients[own], is_treated[own], used[own])
