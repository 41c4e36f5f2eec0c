"""A finished run, read back from its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from models_ml.plugin import Model
from models_ml.registry import Choice, choose, plugin_class
from models_ml.run_folder import fold_folder
from models_ml.scale import Scale
from warehouse.errors import StudyError, suggestion
from warehouse.run_files import read_manifest
from warehouse.study import Study


@dataclass(frozen=True)
class StoredRun:
    run_id: str
    folder: Path
    choice: Choice
    endpoint: str
    is_stale: bool

    @property
    def split(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "split.parquet")

    def final(self) -> tuple[Model, Scale]:
        return self._load(self.folder / "final")

    def unaware_of(self, patient_id: str) -> tuple[Model, Scale]:
        """The model of the first fold that held the patient out; for one outside the folds, the final model."""
        own = self.split.query("patient_id == @patient_id")
        if own.empty:
            return self.final()
        for repeat, fold in own.loc[own["role"] == "test", ["repeat", "fold"]].itertuples(index=False):
            folder = fold_folder(self.folder, repeat, fold)
            if (folder / "model").exists():
                return self._load(folder)
        raise StudyError(
            f"This run of {self.choice.name} kept no model that left out {patient_id!r}. Train it on all the study's "
            "folds, without first_fold_only or leave_one_out."
        )

    def _load(self, folder: Path) -> tuple[Model, Scale]:
        try:
            scale = pd.read_parquet(folder / "scales.parquet").iloc[0]
            return self.choice.predictor.load(folder / "model"), Scale(*scale[["centre", "spread", "cutoff"]])
        except (OSError, KeyError, ValueError) as error:
            raise StudyError(f"The model in {folder} cannot be read ({error!r}). Restore it, or train again.") from None


def find_run(study: Study, name: str, endpoint: str, *, may_be_stale: bool = False) -> StoredRun:
    """By a model's name, its current run or else its newest; or by a run's ID."""
    with study.connect() as connection:
        runs = connection.sql("select * from runs order by is_current desc, finished_at_utc desc").df()
    found = runs[(runs["run_id"] == name) | ((runs["model"] == name) & (runs["endpoint"] == endpoint))]
    if found.empty:
        others = runs.loc[runs["endpoint"] == endpoint, "model"].unique()
        advice = f" {suggestion(name, others)}" if len(others) else ""
        raise StudyError(f"No model {name!r} has been trained on {endpoint}: `oncomart train` comes first.{advice}")
    run = found.iloc[0]
    if run["is_stale"] and not may_be_stale:
        raise StudyError(f"The data of {name} ({run['changed_inputs']}) has changed since its run. Train it again.")
    manifest = read_manifest(study.runs / run["run_id"])
    _require_same_code(manifest["settings"] | {"name": manifest["plugin"]})
    choice = choose(manifest["plugin"], manifest["settings"], manifest["model"])
    return StoredRun(run["run_id"], study.runs / run["run_id"], choice, run["endpoint"], bool(run["is_stale"]))


def _require_same_code(request: dict[str, Any]) -> None:
    """Old weights in new code could give a wrong score without any error."""
    if "plugin_code" in request:
        field = plugin_class(request["name"]).Settings.model_fields.get("plugin_code")
        if not field or field.default != request["plugin_code"]:
            raise StudyError(f"The code of {request['name']} has changed since its run. Restore it, or train again.")
    for part in {"nomogram": request.get("scores"), "tuned": [request.get("model", {})]}.get(request["name"]) or []:
        _require_same_code(part)
