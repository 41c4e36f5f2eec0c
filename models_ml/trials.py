"""A run's trials: each is a child run in MLflow, and a file from which an interrupted search resumes."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from models_ml.plugin import Trial, TrialRunner
from models_ml.tracking import Tracker
from warehouse.run_files import write_record
from warehouse.storage import read_json, write_json


@dataclass(frozen=True)
class TrialLog:
    folder: Path
    run_id: str
    tracker: Tracker

    def of_fold(self, repeat: int, fold: int | None) -> TrialRunner:
        """No fold stands for the final model."""

        def run_trial(number: int, settings: Mapping[str, Any], run: Callable[[], Trial]) -> Trial:
            path = self.folder / "trials" / f"repeat_{repeat}_fold_{fold or 0}_trial_{number}.json"
            if (saved := read_json(path)).get("settings") == settings:
                return Trial(**saved["result"])
            place = {"repeat": int(repeat), "fold": fold and int(fold), "trial": number}
            name = f"repeat {repeat}, fold {fold}" if fold else "final model"
            child = self.tracker.start(f"{name}, trial {number}", {**settings, **place}, {}, self.run_id)
            with self.tracker.running(child):
                trial = run()
                for step, loss in enumerate(trial.losses, start=1):
                    self.tracker.log_metrics(child, {"search_loss": loss}, step)
                self.tracker.tag(child, "trial_status", trial.status)
            write_json(path, place | {"settings": settings, "result": asdict(trial)})
            return trial

        return run_trial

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
