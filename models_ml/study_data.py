"""Read what a model needs from the warehouse, all at once, so that training holds no lock on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import pandas as pd

from models_ml.cell_graphs import load_graphs
from models_ml.lung_scans import SCAN_INPUTS, load_lung_graphs, load_tumour_crops
from models_ml.patients import Patients
from models_ml.plugin import Predictor
from warehouse.errors import StudyError, listing, suggestion


@dataclass(frozen=True)
class StudyData:
    patients: Patients
    """Everyone, external patients too."""
    outcomes: pd.DataFrame
    """Of development patients only."""
    splits: pd.DataFrame
    external_ids: pd.Index
    """Those outside the folds whom the final model scores: external cohorts, and patients with only other endpoints."""


def input_fingerprints(connection: duckdb.DuckDBPyConnection, predictor: Predictor, endpoint: str) -> dict[str, str]:
    present = dict(connection.sql("select input, fingerprint from intermediate.int_fingerprints").fetchall())
    if f"outcomes/{endpoint}" not in present:
        raise StudyError(f"No development patient has both a time and a status for endpoint {endpoint!r}.")
    names = ["cohorts", f"outcomes/{endpoint}", f"splits/{endpoint}", *predictor.inputs]
    names += [f"labels/{predictor.scheme}"] if predictor.scheme else []
    for name in names:
        if name not in present:
            if name in SCAN_INPUTS:
                raise StudyError(
                    f"The study has no {name.replace('_', ' ')}. They need `scans:` and `lung:` in study.yml."
                )
            kind, _, wanted = name.partition("/")
            others = [other.partition("/")[2] for other in present if other.startswith(f"{kind}/")]
            advice = suggestion(wanted, others) if others else "It has none."
            raise StudyError(f"The study has no {kind} called {wanted!r}. {advice}")
    return {name: present[name] for name in names}


def load_study_data(connection: duckdb.DuckDBPyConnection, inputs: Sequence[str], endpoint: str) -> StudyData:
    roles = (
        connection.sql("""
        select patient_id, cohort_role = 'external' or patient_id in (select patient_id from outcomes) as is_evaluated
        from patients order by all
    """)
        .df()
        .set_index("patient_id")
    )
    ids = roles.index
    tables = {
        name: load_table(connection, name).reindex(ids)
        for name in inputs
        if not name.startswith(("graphs", "labels/", *SCAN_INPUTS))
    }
    outcomes = connection.execute(
        """
        select patient_id, time_months, event,
            max(label) filter (scheme = 'binary') as binary, max(label) filter (scheme = 'ternary') as ternary,
            max(label) filter (scheme = 'horizon') as horizon
        from outcomes join labels using (patient_id, endpoint) semi join splits using (patient_id, endpoint)
        where endpoint = ? group by all order by patient_id
        """,
        [endpoint],
    ).df()
    splits = connection.execute(
        "select repeat, fold, patient_id, role from splits where endpoint = ? order by all", [endpoint]
    ).df()
    patients = Patients(
        ids,
        tables,
        load_graphs(connection) if "graphs" in inputs else None,
        load_lung_graphs(connection) if "lung_graphs" in inputs else None,
        load_tumour_crops(connection) if "tumour_crops" in inputs else {},
    )
    return StudyData(
        patients,
        outcomes.set_index("patient_id"),
        splits,
        ids[roles["is_evaluated"]].difference(outcomes["patient_id"]),
    )


def load_table(connection: duckdb.DuckDBPyConnection, name: str) -> pd.DataFrame:
    if name == "stage":
        return _stage(connection)
    if name == "covariates":
        return _covariates(connection)
    kind, _, own_name = name.partition("/")
    sql = {
        "features": "select patient_id, feature, value from patient_features where feature_set = ?",
        "scores": "select * from intermediate.int_patient_values where kind = 'scores' and name = ?",
    }
    return connection.execute(sql[kind], [own_name]).df().pivot(index="patient_id", columns="feature", values="value")


def _stage(connection: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """An ordered category `stage`, or else the numbers T, N and M."""
    patients = connection.table("patients").df().set_index("patient_id")
    if patients["stage_basis"].eq("group").any():
        groups = connection.sql("select stage_group from reference.stage_groups order by stage_order").df()
        return pd.DataFrame(
            {"stage": pd.Categorical(patients["stage_group"], groups["stage_group"], True)}, patients.index
        )
    parts = "TNM" if patients["stage_basis"].notna().any() else ""
    return pd.DataFrame({part: patients[f"{part.lower()}_order"].astype(float) for part in parts}, patients.index)


def _covariates(connection: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    long = connection.sql("""
        select patient_id, cohort, cohort_role, covariate, value_number,
            min(value_text) over (partition by covariate, lower(value_text)) as value_text
        from covariates join patients using (patient_id)
    """).df()
    text = long.dropna(subset="value_text")
    known = text[text["cohort_role"] == "development"].groupby("covariate")["value_text"].agg(set)
    for (name, cohort), levels in text.groupby(["covariate", "cohort"])["value_text"].agg(set).items():
        if name in known and not levels & known[name]:
            raise StudyError(
                f"Covariate {name!r} is {listing(sorted(levels))} in cohort {cohort!r}, but "
                f"{listing(sorted(known[name]))} in the development patients. Code it in the same way in both."
            )
    parts = [
        long.dropna(subset=kind).pivot(index="patient_id", columns="covariate", values=kind)
        for kind in ("value_number", "value_text")
    ]
    return pd.concat(parts, axis="columns")
