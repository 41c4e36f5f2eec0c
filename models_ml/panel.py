"""What a run was trained on, and whether new patients were measured in the same way."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import duckdb
import pandas as pd

from models_ml.patients import Patients
from models_ml.plugin import Predictor
from models_ml.study_data import StudyData, load_table
from warehouse.errors import StudyError, listing

PANEL_FILE = "panel.json"
FAR = 0.5
"""A value is far outside the training range once it is beyond an end by this share of the range."""

Panel = Mapping[str, Any]


def describe_panel(connection: duckdb.DuckDBPyConnection, predictor: Predictor, data: StudyData) -> Panel:
    tables = watched_tables(connection, predictor, data.patients)
    trained_on = data.outcomes.index.intersection(predictor.eligible(data.patients))
    return {
        "graphs": connection.sql("select radius_um, tile_cells from staging.settings").df().to_dict("records")[0],
        "measurements": stored_measurements(connection) if predictor.uses_cells else [],
        "node_features": data.patients.lungs.features.shape[2] if data.patients.lungs else None,
        "tables": {
            name: {column: _summary(values) for column, values in table.loc[trained_on].items()}
            for name, table in tables.items()
        },
    }


def watched_tables(
    connection: duckdb.DuckDBPyConnection, predictor: Predictor, patients: Patients
) -> dict[str, pd.DataFrame]:
    """A model's own tables. For a network: mean cell features, and the density, which shows a wrong pixel size."""
    own = {**patients.tables, **_scan_summaries(connection, patients)}
    if "graphs" not in predictor.inputs:
        return own
    means, spatial = (
        load_table(connection, f"features/{name}").reindex(patients.ids) for name in ("composition", "spatial")
    )
    return {"features/composition": means, "features/spatial": spatial.filter(["density"]), **own}


def _scan_summaries(connection: duckdb.DuckDBPyConnection, patients: Patients) -> dict[str, pd.DataFrame]:
    """A few values from which a wrong mask, voxel size or scale of intensities shows."""
    if not (patients.lungs or patients.crops):
        return {}
    table = (
        connection.sql("""
        select patient_id,
            sum(volume_ml) filter (kind = 'tumour')::double as "tumour volume (ml)",
            sum(volume_ml) filter (kind = 'lobe')::double as "lung volume (ml)",
            if(bool_or(kind = 'lobe' and is_approximate), 'approximate', 'segmented') as "division into lobes"
        from lung_nodes group by patient_id
    """)
        .df()
        .set_index("patient_id")
    )
    if patients.lungs:
        table["mean node feature"] = pd.Series(
            patients.lungs.features.mean(axis=(1, 2), dtype=float), patients.lungs.ids
        )
    else:
        table = table[["tumour volume (ml)"]].copy()
    if patients.crops:
        table["mean HU of the tumour crop"] = pd.Series(
            {patient: crop.mean() for patient, crop in patients.crops.items()}
        )
    return {"scans": table.reindex(patients.ids)}


def stored_measurements(connection: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
    """As the raw table has them."""
    query = "select * rename (measurement as feature, column_number as position) from staging.stg_measurements"
    return connection.sql(query).order("position").to_arrow_table().to_pylist()


def _summary(values: pd.Series) -> dict[str, Any]:
    known = values.dropna()
    about = {"is_complete": len(known) == len(values)}
    if values.dtype != float:
        return about | {"levels": sorted(map(str, known.unique()))}
    return about | {"range": [known.min(), known.max()] if len(known) else None}


def require_same_panel(panel: Panel, measurements: list[dict[str, Any]]) -> None:
    """New cells may lack a cell type, but no column; and may have no column or type that training did not."""
    ignored = {each["stored_as"] for each in panel["measurements"] if each["is_patient_level"]}
    old, new = (
        {each["stored_as"]: each for each in side if each["stored_as"] not in ignored}
        for side in (panel["measurements"], measurements)
    )
    only_new = [each["feature"] for key, each in new.items() if key not in old and not each["is_patient_level"]]
    for key in sorted(old.keys() & new.keys()):
        known = {level.lower() for level in old[key]["levels"] or []}
        only_new += [
            f"{new[key]['feature']}={level}" for level in new[key]["levels"] or [] if level.lower() not in known
        ]
    _refuse_difference("cell tables", [each["feature"] for key, each in old.items() if key not in new], only_new)


def _refuse_difference(what: str, only_old: Collection[str], only_new: Collection[str]) -> None:
    lines = [
        f"  only in {side}: {listing(names, most=20)}"
        for side, names in (("training", only_old), ("the new data", only_new))
        if names
    ]
    if lines:
        raise StudyError(
            "\n".join([f"The new {what} do not have the panel that the model was trained on:", *lines])
            + "\nMake the names agree, or train a model on what the two share."
        )


def as_trained(panel: Panel, patients: Patients) -> Patients:
    """With each table's columns, and its levels' spelling, as they were in training."""
    if patients.lungs and (found := patients.lungs.features.shape[2]) != panel["node_features"]:
        raise StudyError(
            f"The model was trained on lung graphs with {panel['node_features']} features a node, but the new ones "
            f"have {found}. Restore the encoder under `lung` in study.yml, or train again."
        )
    tables = {}
    for name, table in patients.tables.items():
        trained = panel["tables"][name]
        # A spatial feature is absent if no new patient has the cells for it. Their panel is checked by itself.
        if name != "features/spatial":
            changed = [
                key for key in trained if key in table and ("range" in trained[key]) != (table[key].dtype == float)
            ]
            lacking = [key for key in trained if key not in table]
            kinds = [f"{key} as {'text' if 'range' in trained[key] else 'a number'}" for key in changed]
            _refuse_difference(f"{name} values", [*lacking, *changed], kinds)
        tables[name] = table = table.reindex(columns=list(trained))
        for column in table.select_dtypes(object):
            spelling = {level.lower(): level for level in trained[column]["levels"]}
            table[column] = table[column].str.lower().map(spelling).astype(object).combine_first(table[column])
    return replace(patients, tables=tables)


def flags(panel: Panel, tables: Mapping[str, pd.DataFrame], ids: pd.Index) -> pd.Series:
    """For each patient, what is unlike anyone in training; or null."""
    found: dict[str, list[str]] = {patient: [] for patient in ids}
    for name, table in tables.items():
        for column, values in table.loc[ids].items():
            about = panel["tables"][name].get(column, {})
            for patient in ids[values.isna()] if about.get("is_complete") else []:
                found[patient].append(f"{column} is missing")
            if "levels" in about:
                for patient, value in values[values.notna() & ~values.isin(about["levels"])].items():
                    found[patient].append(f"{column} is {value}, which training never saw")
            elif about.get("range"):
                low, high = about["range"]
                margin = FAR * (high - low)
                for patient, value in values[(values < low - margin) | (values > high + margin)].items():
                    found[patient].append(f"{column} is {value:.3g} (training: {low:.3g} to {high:.3g})")
    return pd.Series({patient: "; ".join(notes) or None for patient, notes in found.items()}, dtype=object)
