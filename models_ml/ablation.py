"""What a model loses without each marker, and without the arrangement of the cells."""

from dataclasses import replace

import numpy as np
import pandas as pd
from tqdm import tqdm

from models_ml.cell_graphs import CellGraphs
from models_ml.folds import FoldRunner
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
    eligible = predictor.eligible(data.patients)
    markers = list(features["marker"].unique())
    # Without the only marker there would be nothing to learn from.
    variants = [
        ("all features", ""),
        ("positions shuffled", ""),
        *(("without", m) for m in markers if len(markers) > 1),
    ]

    def patients(kind: str, marker: str, seed: int) -> Patients:
        if kind == "positions shuffled":
            return _shuffled(study, data.patients, seed)
        return without(data.patients, features[features["marker"] == marker]) if marker else data.patients

    key = digest(["ablation", run.run_id, study.config.evaluation.resamples, read_json(study.internal / "code.json")])
    progress_file = study.internal / "training" / f"{key}.json"
    with study.lock(key):
        done = read_json(progress_file)
        rows = [(kind, marker, seed) for kind, marker in variants for seed in range(seeds)]
        for row in tqdm(rows, desc="Ablation", disable=None, leave=False):
            if digest(row) not in done:
                changed = replace(data, patients=patients(*row))
                if len(lost := eligible.difference(predictor.eligible(changed.patients))):
                    raise StudyError(f"Without {row[1]}, nothing is measured for {listing(lost)}. Leave them out.")
                done[digest(row)] = held_out_c(
                    predictor, changed, study.config.validation.seed + row[2], study.config.evaluation.resamples
                ).tolist()
                write_json(progress_file, done)
        c = np.array([done[digest(row)] for row in rows]).reshape(len(variants), seeds, -1)
        _, low, high = np.repeat([interval(changes) for changes in (c - c[0]).mean(axis=1)], seeds, axis=0).T
        frame = pd.DataFrame(rows, columns=["kind", "marker", "seed"])
        frame = frame.assign(run_id=run.run_id, c_index=c[:, :, 0].ravel(), change_low=low, change_high=high)
        add_record(study, "ablation", frame, run.run_id)
        remove(progress_file)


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
    if graphs := patients.graphs:
        kept = [place for place, name in enumerate(graphs.features) if name not in dropped["features/composition"]]
        tiles = replace(graphs.tiles, features=graphs.tiles.features[:, :, kept])
        graphs = replace(graphs, tiles=tiles, features=[graphs.features[place] for place in kept])
    return replace(patients, tables=tables, graphs=graphs)


def _shuffled(study: Study, patients: Patients, seed: int) -> Patients:
    tables = dict(patients.tables)
    if "features/spatial" in tables:
        with study.connect() as connection:
            tables["features/spatial"] = shuffled_spatial_table(connection, seed).reindex(patients.ids)
    return replace(patients, tables=tables, graphs=patients.graphs and shuffled_graphs(patients.graphs, seed))


def shuffled_graphs(graphs: CellGraphs, seed: int) -> CellGraphs:
    """Each image keeps its cells and its places, but which cell is where is drawn at random."""
    tiles = graphs.tiles
    images = pd.factorize(graphs.owners["tile_id"].str.rpartition("#")[0])[0].repeat(tiles.sizes.numpy())
    order = np.lexsort((np.random.default_rng(seed).random(len(images)), images))
    features = tiles.features.clone()
    features[tiles.is_cell] = tiles.features[tiles.is_cell][order]
    return replace(graphs, tiles=replace(tiles, features=features))
