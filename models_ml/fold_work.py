"""A worker's part of a run: run a trial, or fit folds or the final model and write their files.

It needs no study and no MLflow.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from models_ml.execution.packing import packed_bytes
from models_ml.execution.resources import Needs
from models_ml.folds import FINAL, FoldResult, FoldRunner, Place
from models_ml.outside import PortableChoice
from models_ml.predictors.tuned import Tuned
from models_ml.registry import Choice
from models_ml.search import Trial
from models_ml.study_data import StudyData
from warehouse import run_files


def needs_of(choice: Choice, data: StudyData) -> Needs:
    """A model with a setting called `device`, of its own or of a part, is taken to be a network."""
    devices = set(_devices(choice.settings))
    uses_torch = bool(devices or data.patients.graphs)
    return Needs(packed_bytes(data), uses_torch=uses_torch, can_use_gpu=bool(devices - {"cpu"}))


def _devices(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict) and "device" in settings:
        yield str(settings["device"])
    if isinstance(settings, dict | list):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from _devices(part)


def try_settings(
    place: Place,
    settings: Mapping[str, Any],
    rivals: Sequence[Sequence[float]],
    *,
    model: PortableChoice,
    data: StudyData,
    seed: int,
) -> Trial:
    tuned = model.choice.predictor
    assert isinstance(tuned, Tuned)
    return tuned.run_trial(settings, FoldRunner(tuned, data, seed).fold(*place), rivals)


def fit_folds(
    run_id: str,
    keys: Sequence[tuple[int, int]],
    chosen: Mapping[Place, Mapping[str, Any]],
    folder: Path,
    *,
    model: PortableChoice,
    data: StudyData,
    seed: int,
    on_epoch: Callable[[int, dict[str, float]], None],
    on_fold: Callable[[], None],
) -> pd.Series:
    """Returns the first fold's held-out scores."""
    runner = FoldRunner(model.choice.predictor, data, seed)
    results: dict[Place, FoldResult] = {}
    for key in keys:
        results[key] = runner.run(*key, on_epoch, chosen.get(key))
        on_fold()
    _store(runner, run_id, results, folder)
    return results[keys[0]].held_out.scores


def fit_final(
    run_id: str,
    chosen: Mapping[str, Any] | None,
    folder: Path,
    *,
    model: PortableChoice,
    data: StudyData,
    seed: int,
    fold_models: Sequence[Path],
) -> None:
    predictor = model.choice.predictor
    runner = FoldRunner(predictor, data, seed)
    result = runner.finalise([predictor.load(each) for each in fold_models], chosen)
    _store(runner, run_id, {FINAL: result}, folder)


def _store(runner: FoldRunner, run_id: str, results: Mapping[Place, FoldResult], folder: Path) -> None:
    rows: dict[str, list[pd.DataFrame]] = {name: [] for name in run_files.SCHEMAS}
    for (repeat, fold), result in results.items():
        if len(results) == 1:
            (folder / "model").mkdir()
            result.model.save(folder / "model")
        roles = runner.roles[repeat, fold] if fold else pd.Series(name="role", dtype=object)
        for name, frame in _outputs(result, roles).items():
            rows[name].append(frame.assign(repeat=repeat, fold=fold or float("nan")))
    for name, frames in rows.items():
        filled = [frame for frame in frames if len(frame)]
        run_files.write_output(folder, name, pd.concat(filled) if filled else pd.DataFrame())
    details = [
        result.details.assign(run_id=run_id, repeat=repeat, fold=fold or float("nan"))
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
