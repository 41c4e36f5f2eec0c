"""Fill a run's folder, with a task for each block of folds. Each block appears whole or not at all."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from models_ml.execution.tasks import Task, run_tasks
from models_ml.execution.workers import Worker
from models_ml.fold_work import fit_final, fit_folds, needs_of
from models_ml.folds import FINAL, FoldRunner, Place
from models_ml.outside import PortableChoice
from models_ml.predictors.tuned import Tuned
from models_ml.registry import Choice
from models_ml.study_data import StudyData
from models_ml.trials import TrialLog
from models_ml.tuning import run_searches
from warehouse import run_files
from warehouse.statistics.concordance import harrell_c
from warehouse.storage import replacing

if TYPE_CHECKING:
    from models_ml.tracking import Tracker

log = logging.getLogger("oncomart")

# A child run and a model for each of hundreds of folds would take longer to store than to fit.
_LEAVE_ONE_OUT_BLOCK = 50
_SLOW_SECONDS = 10

Key = tuple[int, int]


def fold_folder(run: Path, repeat: int, fold: int) -> Path:
    return run / "folds" / f"repeat_{repeat}_fold_{fold}"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    run_id: str
    choice: Choice
    runner: FoldRunner
    data: StudyData
    seed: int
    tracker: "Tracker"

    def complete(self) -> None:
        folds, name = self.runner.folds, self.choice.name
        size = _LEAVE_ONE_OUT_BLOCK if self.runner.is_leave_one_out else 1
        blocks = {
            fold_folder(self.path, *folds[start]): folds[start : start + size] for start in range(0, len(folds), size)
        }
        done = sum(len(keys) for folder, keys in blocks.items() if folder.exists())
        if done:
            log.info("%s: resuming after %d of %d folds.", name, done, len(folds))
        needs = needs_of(self.choice, self.data)
        threads = needs.threads(len(blocks))
        shared = {"model": PortableChoice(self.choice), "data": self.data, "seed": self.seed}
        chosen: dict[Place, dict[str, Any]] = {}
        if isinstance(tuned := self.choice.predictor, Tuned):
            trials = TrialLog(self.path, self.run_id, self.tracker)
            chosen = run_searches(name, tuned, self.runner, trials, needs, shared)
        with tqdm(desc=name, total=len(folds), initial=done, unit="fold", disable=None, leave=False) as bar:
            tasks = [
                Task(f"{name}, {_label(keys)}", partial(self._run_block, keys, chosen, folder, bar), count)
                for (folder, keys), count in zip(blocks.items(), threads, strict=True)
                if not folder.exists()
            ]
            run_tasks(tasks, needs, shared)

        final = self.path / "final"
        models = [folder / "model" for folder in blocks if (folder / "model").exists()]
        drive = partial(self._run_final, models, chosen.get(FINAL), final)
        run_tasks([Task(f"{name}, final model", drive, threads[0])], needs, shared)
        for output in run_files.SCHEMAS:
            run_files.join_outputs([*blocks, final], self.path, output)
        if detailed := [folder for folder in [*blocks, final] if (folder / "details.parquet").exists()]:
            run_files.join_outputs(detailed, self.path, "details")
        self.tracker.log_model(self.run_id, final / "model", self.choice.settings)

    def _run_block(
        self, keys: list[Key], chosen: dict[Place, dict[str, Any]], folder: Path, bar: tqdm, worker: Worker
    ) -> None:
        tracker = self.tracker
        repeat, fold = keys[0]
        child = tracker.start(_label(keys), self.choice.settings | {"repeat": repeat, "fold": fold}, {}, self.run_id)

        def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
            tracker.log_metrics(child, metrics, epoch)
            bar.set_postfix(fold=fold, epoch=epoch, **metrics)

        start = monotonic()
        hooks = {"on_epoch": on_epoch, "on_fold": bar.update}
        with tracker.running(child), replacing(folder) as unfinished:
            unfinished.mkdir()
            scores = worker.call(partial(fit_folds, self.run_id, keys, chosen), unfinished, hooks=hooks)
            if len(keys) == 1:
                outcomes = self.data.outcomes.loc[scores.index]
                time, event = (outcomes[name].to_numpy() for name in ("time_months", "event"))
                tracker.log_metrics(child, {"test_c_index": harrell_c(time, event, scores.to_numpy())})
                tracker.log_model(child, unfinished / "model", self.choice.settings)
        # Off a terminal there is no bar, and a log should show that slow work is going on.
        if bar.disable and (seconds := monotonic() - start) > _SLOW_SECONDS:
            log.info("%s, %s: done in %.0f s.", self.choice.name, _label(keys), seconds)

    def _run_final(self, models: list[Path], chosen: dict[str, Any] | None, folder: Path, worker: Worker) -> None:
        with replacing(folder) as unfinished:
            unfinished.mkdir()
            worker.call(partial(fit_final, self.run_id, chosen), unfinished, {"fold_models": models})


def _label(keys: list[Key]) -> str:
    return f"repeat {keys[0][0]}, fold {keys[0][1]}" + f" to {keys[-1][1]}" * (len(keys) > 1)
