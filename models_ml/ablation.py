"""What a model loses without each marker, and without the arrangement of the cells."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from tqdm import tqdm

from models_ml.execution.tasks import Task, run_tasks
from models_ml.execution.workers import Worker
from models_ml.fold_work import needs_of
from models_ml.folds import FoldRunner
from models_ml.outside import PortableChoice
from models_ml.patients import Patients
from models_ml.plugin import Predictor
from models_ml.stored import StoredRun
from models_ml.study_data import StudyData, load_study_data
from warehouse.errors import StudyError, listing
from warehouse.run_files import add_record
from warehouse.spatial import shuffled_spatial_table
from warehouse.statistics.concordance import pair_counts, ratio
from warehouse.statistics.resampling import Resampled, interval
from warehouse.storage import digest, read_json, remove, write_json
from warehouse.study import Study

_MARKERS_OF_FEATURES = """
    select marker, 'features/composition' as input, feature from spatial_channels
    union
    select marker, 'features/spatial', spatial_features.feature
    from (select distinct feature, unnest([first_channel, second_channel]) as channel from spatial_features)
        as spatial_features
    join spatial_channels using (channel)
    order by all
"""

_querying = threading.Lock()  # One such query takes all the cores, and much memory.


def ablate(study: Study, run: StoredRun, seeds: int) -> None:
    """Cross-validate every variant with each seed, on the run's own folds. An interrupted ablation resumes."""
    predictor = run.choice.predictor
    if seeds < 1:
        raise StudyError("An ablation needs at least one seed.")
    if not (predictor.uses_cells and study.config.cells):
        raise StudyError(f"{run.choice.name} does not use cells, so it has no markers to drop.")
    with study.connect() as connection:
        data = load_study_data(connection, predictor.inputs, run.endpoint)
        features = connection.sql(_MARKERS_OF_FEATURES).df()
    markers = list(features["marker"].unique())
    # Without the only marker there would be nothing to learn from.
    variants = [
        ("all features", ""),
        ("positions shuffled", ""),
        *(("without", m) for m in markers if len(markers) > 1),
    ]

    rows = [(kind, marker, seed) for kind, marker in variants for seed in range(seeds)]
    resamples = study.config.evaluation.resamples
    key = digest(["ablation", run.run_id, resamples, read_json(study.internal / "code.json")])
    progress_file = study.internal / "training" / f"{key}.json"
    writing = threading.Lock()

    def drive(row: tuple[str, str, int], worker: Worker) -> None:
        kind, marker, seed = row
        change: Callable[[Patients], Patients] | None = None
        if marker:
            change = partial(without, features=features[features["marker"] == marker])
        elif kind == "positions shuffled":
            change = partial(_shuffled, _shuffled_table(study, data.patients, seed), seed)
        c = worker.call(partial(_variant_c, change, marker, study.config.validation.seed + seed, resamples))
        with writing:
            done[digest(row)] = c.tolist()
            write_json(progress_file, done)
            bar.update()

    with study.lock(key):
        done = read_json(progress_file)
        needs = needs_of(run.choice, data)
        tasks = [
            Task(f"the variant {' '.join(row[:2]).strip()}", partial(drive, row), threads)
            for row, threads in zip(rows, needs.threads(len(rows)), strict=True)
            if digest(row) not in done
        ]
        with tqdm(desc="Ablation", total=len(rows), initial=len(rows) - len(tasks), disable=None, leave=False) as bar:
            run_tasks(tasks, needs, {"model": PortableChoice(run.choice), "data": data})
        c = np.array([done[digest(row)] for row in rows]).reshape(len(variants), seeds, -1)
        _, low, high = np.repeat([interval(changes) for changes in (c - c[0]).mean(axis=1)], seeds, axis=0).T
        frame = pd.DataFrame(rows, columns=["kind", "marker", "seed"])
        frame = frame.assign(run_id=run.run_id, c_index=c[:, :, 0].ravel(), change_low=low, change_high=high)
        add_record(study, "ablation", frame, run.run_id)
        remove(progress_file)


def _variant_c(
    change: Callable[[Patients], Patients] | None,
    marker: str,
    seed: int,
    resamples: int,
    model: PortableChoice,
    data: StudyData,
) -> np.ndarray:
    predictor = model.choice.predictor
    changed = replace(data, patients=change(data.patients)) if change else data
    if len(lost := predictor.eligible(data.patients).difference(predictor.eligible(changed.patients))):
        raise StudyError(f"Without {marker}, nothing is measured for {listing(lost)}. Leave them out.")
    return held_out_c(predictor, changed, seed, resamples)


def held_out_c(predictor: Predictor, data: StudyData, seed: int, resamples: int = 0) -> np.ndarray:
    """Over all development patients, with repeats averaged; then over the same resamples of them for each variant."""
    runner = FoldRunner(predictor, data, seed)
    results = (runner.run(*fold) for fold in runner.folds)
    risks = pd.concat(result.scale.risk(result.held_out.scores) for result in results).groupby(level=0).mean()
    outcomes = data.outcomes.loc[risks.index]
    drawn = Resampled(outcomes["time_months"].to_numpy(float), outcomes["event"].to_numpy(bool), resamples)
    pairs = pair_counts(drawn.time, drawn.event, risks.to_numpy()[drawn.order], drawn.counts)
    concordant, comparable = ((drawn.counts[drawn.event] * each).sum(axis=0) for each in pairs)
    return ratio(concordant, comparable)


def without(patients: Patients, features: pd.DataFrame) -> Patients:
    """`features` has the `input` and name of each that is to go."""
    dropped = features.groupby("input")["feature"].agg(list)
    tables = {
        name: table.drop(columns=dropped.get(name, []), errors="ignore") for name, table in patients.tables.items()
    }
    graphs = patients.graphs and patients.graphs.without(dropped["features/composition"])
    return replace(patients, tables=tables, graphs=graphs)


def _shuffled_table(study: Study, patients: Patients, seed: int) -> pd.DataFrame | None:
    """It is made in SQL, so by the driver."""
    if "features/spatial" not in patients.tables:
        return None
    with _querying, study.connect() as connection:
        return shuffled_spatial_table(connection, seed).reindex(patients.ids)


def _shuffled(spatial: pd.DataFrame | None, seed: int, patients: Patients) -> Patients:
    tables = {**patients.tables, **({} if spatial is None else {"features/spatial": spatial})}
    return replace(patients, tables=tables, graphs=patients.graphs and patients.graphs.shuffled(seed))
