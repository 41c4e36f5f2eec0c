"""A run's trials: each is a child run in MLflow, and a file from which an interrupted search resumes."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from models_ml.folds import Place
from models_ml.search import Trial
from warehouse.run_files import write_record
from warehouse.storage import read_json, write_json

if TYPE_CHECKING:
    from models_ml.tracking import Tracker


def trial_name(place: Place, number: int) -> str:
    repeat, fold = place
    return f"repeat {repeat}, fold {fold}, trial {number}" if fold else f"final model, trial {number}"


@dataclass(frozen=True)
class TrialLog:
    folder: Path
    run_id: str
    tracker: "Tracker"

    def recall(self, place: Place, number: int, settings: Mapping[str, Any]) -> Trial | None:
        saved = read_json(self._path(place, number))
        return Trial(**saved["result"]) if saved.get("settings") == settings else None

    def record(self, place: Place, number: int, settings: Mapping[str, Any], trial: Trial, seconds: float) -> None:
        repeat, fold = place
        about = {"repeat": int(repeat), "fold": fold and int(fold), "trial": number}
        tags = {"trial_status": trial.status}
        child = self.tracker.start(trial_name(place, number), {**settings, **about}, tags, self.run_id, seconds)
        with self.tracker.running(child):
            self.tracker.log_curve(child, "search_loss", trial.losses)
        write_json(self._path(place, number), about | {"settings": settings, "result": asdict(trial)})

    def _path(self, place: Place, number: int) -> Path:
        return self.folder / "trials" / f"repeat_{place[0]}_fold_{place[1] or 0}_trial_{number}.json"

    def write_table(self) -> None:
        rows = [
            saved
            | {"run_id": self.run_id, "settings": json.dumps(saved["settings"]), "status": trial.status}
            | {"steps": len(trial.losses), "loss": trial.losses[-1] if trial.losses else None}
            for saved in map(read_json, sorted(self.folder.glob("trials/[!.]*.json")))
            for trial in [Trial(**saved["result"])]
        ]
        if rows:
            write_record(self.folder, "trials", pd.DataFrame(rows))
