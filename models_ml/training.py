"""Cross-validate one model on one endpoint, and store the run. An interrupted run resumes."""

import logging
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from models_ml.folds import FoldResult, FoldRunner
from models_ml.registry import Choice
from models_ml.study_data import StudyData, input_fingerprints, load_study_data
from models_ml.tracking import Tracker
from warehouse import run_files
from warehouse.labels import require_enough_labels
from warehouse.statistics.concordance import harrell_c
from warehouse.storage import digest, read_json, remove, replacing, write_json
from warehouse.study import FORMAT_VERSION, Study

log = logging.getLogger("oncomart")

_OUTPUTS = ("scales", "scores", "tiles")


def train_model(study: Study, choice: Choice, endpoint: str) -> str:
    """Returns the run's ID. The warehouse shows the run after the next build."""
    predictor = choice.predictor
    with study.connect() as connection:
        inputs = input_fingerprints(connection, predictor, endpoint)
        if predictor.scheme:
            require_enough_labels(connection, endpoint, predictor.scheme, choice.settings.get("fewest_per_class", 1))
        data = load_study_data(connection, predictor.inputs, endpoint)
    runner = FoldRunner(predictor, data, study.config.validation.seed)
    manifest = {
        "format": FORMAT_VERSION,
        "model": choice.name,
        "plugin": choice.plugin,
        "endpoint": endpoint,
        "scheme": predictor.scheme,
        "is_first_fold_only": predictor.settings.first_fold_only,
        "settings": choice.settings,
        "inputs": inputs,
        "data_fingerprint": digest(inputs),
    }

    tracker = Tracker(study)
    key = digest([manifest, read_json(study.internal / "code.json")])
    work = study.internal / "training" / key
    with study.lock(key):
        run_id = read_json(work / run_files.MANIFEST).get("run_id")
        if not (run_id and tracker.reopen(run_id)):
            remove(work)
            tags = {name: str(manifest[name]) for name in ("plugin", "endpoint", "data_fingerprint")}
            tags |= {"data": "simulated"} if study.config.simulated else {}
            run_id = tracker.start(choice.name, choice.settings, tags)
            write_json(work / run_files.MANIFEST, {"run_id": run_id})
        with tracker.running(run_id):
            _Run(choice, runner, data, tracker, run_id, work).complete()
            finished_at = datetime.now(UTC).replace(tzinfo=None).isoformat()
            write_json(work / run_files.MANIFEST, manifest | {"run_id": run_id, "finished_at": finished_at})
            study.runs.mkdir(exist_ok=True)
            work.replace(study.runs / run_id)
    return str(run_id)


class _Run:
    """Fills a folder with one subfolder a fold, each of which appears whole or not at all."""

    def __init__(
        self, choice: Choice, runner: FoldRunner, data: StudyData, tracker: Tracker, run_id: str, work: Path
    ) -> None:
        self._choice, self._runner, self._data = choice, runner, data
        self._tracker, self._run_id, self._work = tracker, run_id, work

    def complete(self) -> None:
        folders = {key: self._work / "folds" / "repeat_{}_fold_{}".format(*key) for key in self._runner.folds}
        pending = [key for key, folder in folders.items() if not folder.exists()]
        done = len(folders) - len(pending)
        if done:
            log.info("%s: resuming after %d of %d folds.", self._choice.name, done, len(folders))
        with tqdm(
            desc=self._choice.name, total=len(folders), initial=done, unit="fold", disable=None, leave=False
        ) as bar:
            for key in pending:
                self._fold(*key, folders[key], bar)
                bar.update()

        final = self._work / "final"
        models = [self._choice.predictor.load(folder / "model") for folder in folders.values()]
        with replacing(final) as partial:
            _store(self._runner.finalise(models), 1, None, partial)
        for name in _OUTPUTS:
            run_files.join_outputs([*folders.values(), final], self._work, name)
        splits = self._runner.splits
        used = pd.MultiIndex.from_frame(splits[["repeat", "fold"]]).isin(self._runner.folds)
        run_files.write_output(self._work, "split", splits[used])
        self._tracker.log_folder(self._run_id, final / "model", "model")

    def _fold(self, repeat: int, fold: int, folder: Path, bar: tqdm) -> None:
        tracker = self._tracker
        child = tracker.start(
            f"repeat {repeat}, fold {fold}", self._choice.settings | {"repeat": repeat, "fold": fold}, {}, self._run_id
        )

        def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
            tracker.log_metrics(child, metrics, epoch)
            bar.set_postfix(epoch=epoch, **metrics)

        with tracker.running(child), replacing(folder) as partial:
            result = self._runner.run(repeat, fold, on_epoch)
            _store(result, repeat, fold, partial)
            scores = result.held_out.scores
            time, event = (self._data.outcomes.loc[scores.index, name].to_numpy() for name in ("time_months", "event"))
            tracker.log_metrics(child, {"test_c_index": harrell_c(time, event, scores.to_numpy())})
            tracker.log_folder(child, partial / "model", "model")


def _store(result: FoldResult, repeat: int, fold: int | None, folder: Path) -> None:
    (folder / "model").mkdir(parents=True)
    result.model.save(folder / "model")
    held_out = result.held_out
    scores = pd.DataFrame({"patient_id": held_out.scores.index, "score": held_out.scores.to_numpy()})
    frames = {
        "scales": pd.DataFrame([asdict(result.scale) | {"note": result.model.note}]),
        "scores": scores if held_out.tiles is None else scores.drop(columns="score"),
        "tiles": pd.DataFrame() if held_out.tiles is None else held_out.tiles,
    }
    for name in _OUTPUTS:
        run_files.write_output(folder, name, frames[name].assign(repeat=repeat, fold=fold))
