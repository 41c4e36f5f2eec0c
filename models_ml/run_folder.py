"""Fill a run's folder, a block of folds at a time. Each block appears whole or not at all."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd
from tqdm import tqdm

from models_ml.folds import FoldResult, FoldRunner
from models_ml.registry import Choice
from models_ml.tracking import Tracker
from models_ml.trials import TrialLog
from warehouse import run_files
from warehouse.statistics.concordance import harrell_c
from warehouse.storage import replacing

log = logging.getLogger("oncomart")

# A child run and a model for each of hundreds of folds would take longer to store than to fit.
_LEAVE_ONE_OUT_BLOCK = 50

Key = tuple[int, int]


def fold_folder(run: Path, repeat: int, fold: int) -> Path:
    return run / "folds" / f"repeat_{repeat}_fold_{fold}"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    run_id: str
    choice: Choice
    runner: FoldRunner
    outcomes: pd.DataFrame
    tracker: Tracker

    @property
    def _trials(self) -> TrialLog:
        return TrialLog(self.path, self.run_id, self.tracker)

    def complete(self) -> None:
        folds = self.runner.folds
        size = _LEAVE_ONE_OUT_BLOCK if self.runner.is_leave_one_out else 1
        blocks = {
            fold_folder(self.path, *folds[start]): folds[start : start + size] for start in range(0, len(folds), size)
        }
        done = sum(len(keys) for folder, keys in blocks.items() if folder.exists())
        if done:
            log.info("%s: resuming after %d of %d folds.", self.choice.name, done, len(folds))
        with tqdm(desc=self.choice.name, total=len(folds), initial=done, unit="fold", disable=None, leave=False) as bar:
            for folder, keys in blocks.items():
                if not folder.exists():
                    self._run_block(keys, folder, bar)

        final = self.path / "final"
        models = [self.choice.predictor.load(folder / "model") for folder in blocks if (folder / "model").exists()]
        with replacing(final) as partial:
            self._store({(1, None): self.runner.finalise(models, self._trials.of_fold(1, None))}, partial)
        for name in run_files.SCHEMAS:
            run_files.join_outputs([*blocks, final], self.path, name)
        if detailed := [folder for folder in [*blocks, final] if (folder / "details.parquet").exists()]:
            run_files.join_outputs(detailed, self.path, "details")
        self._trials.write_table()
        self.tracker.log_folder(self.run_id, final / "model", "model")

    def _run_block(self, keys: list[Key], folder: Path, bar: tqdm) -> None:
        tracker = self.tracker
        repeat, fold = keys[0]
        name = f"repeat {repeat}, fold {fold}" + f" to {keys[-1][1]}" * (len(keys) > 1)
        child = tracker.start(name, self.choice.settings | {"repeat": repeat, "fold": fold}, {}, self.run_id)

        def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
            tracker.log_metrics(child, metrics, epoch)
            bar.set_postfix(epoch=epoch, **metrics)

        with tracker.running(child), replacing(folder) as partial:
            results: dict[tuple[int, int | None], FoldResult] = {}
            for key in keys:
                results[key] = self.runner.run(*key, on_epoch, self._trials.of_fold(*key))
                bar.update()
            self._store(results, partial)
            if len(keys) == 1:
                scores = results[keys[0]].held_out.scores
                time, event = (self.outcomes.loc[scores.index, name].to_numpy() for name in ("time_months", "event"))
                tracker.log_metrics(child, {"test_c_index": harrell_c(time, event, scores.to_numpy())})
                tracker.log_folder(child, partial / "model", "model")

    def _store(self, results: Mapping[tuple[int, int | None], FoldResult], folder: Path) -> None:
        folder.mkdir()
        rows: dict[str, list[pd.DataFrame]] = {name: [] for name in run_files.SCHEMAS}
        for (repeat, fold), result in results.items():
            if len(results) == 1:
                (folder / "model").mkdir()
                result.model.save(folder / "model")
            roles = self.runner.roles[repeat, fold] if fold else pd.Series(name="role", dtype=object)
            for name, frame in _outputs(result, roles).items():
                rows[name].append(frame.assign(repeat=repeat, fold=fold or float("nan")))
        for name, frames in rows.items():
            filled = [frame for frame in frames if len(frame)]
            run_files.write_output(folder, name, pd.concat(filled) if filled else pd.DataFrame())
        details = [
            result.details.assign(run_id=self.run_id, repeat=repeat, fold=fold or float("nan"))
            for (repeat, fold), result in results.items()
            if len(result.details)
        ]
        if details:
            run_files.write_record(folder, "details", pd.concat(details))


def _outputs(result: FoldResult, roles: pd.Series) -> dict[str, pd.DataFrame]:
    def by_patient(values: pd.Series, name: str) -> pd.DataFrame:
        return pd.DataFrame({"patient_id": values.index, name: values.to_numpy()})

    model, tiles = result.model, result.held_out.tiles
    about = {"is_fitted": model.is_fitted, "is_log_hazard": model.is_log_hazard, "note": model.note}
    scores = by_patient(result.held_out.scores, "score")
    return {
        "split": by_patient(roles, "role"),
        "scales": pd.DataFrame([asdict(result.scale) | about]),
        # Where tiles vote, SQL works out the score.
        "scores": scores if tiles is None else scores.drop(columns="score"),
        "tiles": pd.DataFrame() if tiles is None else tiles,
        "references": by_patient(result.references, "score"),
        "terms": model.terms(),
    }
