"""The steps of `explain`, `ablate`, `framelets` and `predict`."""

import logging
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd

from cli import wording, workflow
from cli.outputs import output_path, write_both, write_table
from cli.report import drivers, tissue_maps
from cli.results import results
from models_ml import ablation, planning, prediction
from models_ml.explanation import RiskMap, risk_map
from models_ml.new_files import NewFiles
from models_ml.stored import StoredRun, find_run
from models_ml.study_data import load_study_data
from warehouse import framelet_energy
from warehouse.errors import StudyError, listing, suggestion
from warehouse.study import Study

log = logging.getLogger("oncomart")

_FOLDER = "analyses"


def explain(study: Study, model: str, endpoint: str | None, patient_ids: Sequence[str]) -> pd.DataFrame:
    """Returns the drivers."""
    run = _run(study, model, endpoint)
    name = run.choice.name
    with study.connect() as connection:
        ranked = drivers.ranked_drivers(connection, run.run_id)
        for result in results(connection, study):
            if (result["run_id"], result["endpoint"]) == (run.run_id, run.endpoint):
                log.info("Cohort %s: %s", result["cohort"], " ".join(wording.verdict(result)))
        maps = _risk_maps(connection, run, patient_ids) if patient_ids else {}
    if ranked.empty:
        log.info("The final model of %s weighs no numeric feature: it is empty, or see the table model_terms.", name)
    else:
        log.info("%s", drivers.caption(ranked))
        for row in ranked.head(drivers.SHOWN).itertuples():
            size = (
                f"r = {row.risk_correlation:+.2f}"
                if pd.isna(row.weight)
                else f"{row.weight:+.3f}, {row.folds_agreeing} of {row.folds} folds"
            )
            log.info("  %s: more is %s (%s)", row.feature, row.higher_is, size)
        stem = output_path(study, _FOLDER, "drivers", name, run.endpoint)
        write_both(study, stem, ranked, partial(drivers.drivers_figure, ranked))
    for patient, found in maps.items():
        title = f"{patient}: risk {found.risk:+.2f}, by a fit of {name} that never saw them"
        if not found.cells["risk"].any():
            log.info("%s has no map: the fit of %s that never saw them is an empty model.", patient, name)
            continue
        log.info("%s.", title)
        if found.contributions is not None:
            for feature in found.contributions.abs().nlargest(5).index:
                log.info("  %+.2f from %s", found.contributions[feature], feature)
        draw = partial(tissue_maps.risk_figure, found.cells, title, is_by_cell=found.contributions is not None)
        write_both(study, output_path(study, _FOLDER, "map", name, run.endpoint, patient), found.cells, draw)
    return ranked


def _risk_maps(connection: duckdb.DuckDBPyConnection, run: StoredRun, patient_ids: Sequence[str]) -> dict[str, RiskMap]:
    if not run.choice.predictor.uses_cells:
        raise StudyError(f"{run.choice.name} does not use cells, so it has no map.")
    everyone = load_study_data(connection, run.choice.predictor.inputs, run.endpoint).patients
    return {each: risk_map(connection, run, everyone, each) for each in patient_ids}


def ablate(study: Study, model: str, endpoint: str | None, seeds: int) -> pd.DataFrame:
    run = _run(study, model, endpoint)
    ablation.ablate(study, run, seeds)
    workflow.build(study)
    with study.connect() as connection:
        rows = drivers.ablation_rows(connection, run.run_id)
    log.info(
        "%s with all features: C-index %.2f. Changes, with 95%% intervals:", run.choice.name, rows["c_index"].iloc[0]
    )
    for row in rows.iloc[1:].itertuples():
        log.info("  %s: %s", row.variant, wording.interval(row.c_change, row.c_change_low, row.c_change_high, 3))
    stem = output_path(study, _FOLDER, "ablation", run.choice.name, run.endpoint)
    write_both(study, stem, rows, partial(drivers.ablation_figure, rows))
    return rows


def framelets(
    study: Study, endpoint: str | None, features: Sequence[str], image_ids: Sequence[str], levels: int
) -> None:
    endpoint = planning.pick_endpoint(study.config, endpoint)
    workflow.prepare(study)
    with study.connect() as connection:
        known = {
            "cell feature": framelet_energy.feature_names(connection),
            "image": connection.table("images").df()["image_id"],
        }
        bands = connection.sql("select count(distinct band) from framelet_energy").fetchall()[0][0]
    for (kind, names), wanted in zip(known.items(), (features, image_ids), strict=True):
        if unknown := [name for name in wanted if name not in set(names)]:
            raise StudyError(f"There is no {kind} {unknown[0]!r}. {suggestion(unknown[0], names)}")
    if bands != levels + 1:
        framelet_energy.record_energies(study, levels)
        workflow.build(study)
    log.info("Each patient's energy by feature and band is in the table framelet_energy.")
    with study.connect() as connection:
        for feature in features or [tissue_maps.default_feature(connection)]:
            chosen = pd.DataFrame({"image_id": list(dict.fromkeys(image_ids))})
            images = chosen if image_ids else tissue_maps.typical_survivors(connection, feature, endpoint)
            if images.empty:
                log.info("%s varies in no patient with a ternary label, so there is no map. Try --image.", feature)
                continue
            cells = tissue_maps.coefficient_table(connection, list(images["image_id"]), feature, levels)
            stem = output_path(study, _FOLDER, "framelets", feature, *image_ids)
            write_both(study, stem, cells, partial(tissue_maps.framelet_figure, cells, images, feature))


def predict(study: Study, model: str, endpoint: str | None, files: NewFiles, output: Path | None) -> pd.DataFrame:
    if output and output.exists():
        raise StudyError(f"{output} exists already. Name a new file for the predictions.")
    run = _run(study, model, endpoint, may_be_stale=True)
    if run.is_stale:
        log.info("The study's data has changed since this run. Its final model is used as it was.")
    batch_id = prediction.predict(study, run, files)
    workflow.build(study)
    with study.connect() as connection:
        rows = connection.execute("from new_predictions where batch_id = ? order by patient_id", [batch_id]).df()
    log.info(
        "%s scored %d of %d patients, for research use. See the table new_predictions.",
        run.choice.name,
        rows["risk"].count(),
        len(rows),
    )
    for note, noted in rows.groupby("note")["patient_id"]:
        log.info("%s: %s.", listing(noted), note)
    if len(flagged := rows[rows["is_flagged"]]):
        log.info("%d are unlike anyone in training, so their risks are extrapolations:", len(flagged))
        for row in flagged.head(5).itertuples():
            first, *others = row.flags.split("; ")
            log.info("  %s: %s%s", row.patient_id, first, f", and {len(others)} more" * bool(others))
    stem = output_path(study, "predictions", run.choice.name, f"{datetime.now():%Y-%m-%d-%H%M%S}")
    write_table(study, rows, output or Path(f"{stem}.csv"))
    return rows


def _run(study: Study, model: str, endpoint: str | None, *, may_be_stale: bool = False) -> StoredRun:
    endpoint = planning.pick_endpoint(study.config, endpoint)
    workflow.prepare(study)
    return find_run(study, model, endpoint, may_be_stale=may_be_stale)
