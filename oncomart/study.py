"""The commands as methods that return DataFrames."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from cli import workflow
from cli.messages import show_messages
from models_ml.execution import using
from warehouse import study
from warehouse.errors import StudyError, suggestion


class Study:
    """A folder with a study.yml. Each call reads it afresh, and none keeps the warehouse open.

    With `ray`, a cluster's HOST:PORT, folds, trials, ablations, slides and scans go to that cluster.
    """

    def __init__(self, folder: str | Path = ".", *, ray: str | None = None, gpus_per_task: float | None = None) -> None:
        self.ray, self.gpus_per_task = ray, gpus_per_task
        self.folder = study.Study(Path(folder).expanduser()).root
        show_messages()

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def build(self) -> None:
        with using(self.ray, self.gpus_per_task):
            workflow.build_with_scores(self._open())

    def train(self, *models: str, endpoint: str | None = None, **settings: Any) -> pd.DataFrame:
        """Returns model_comparison, which has the baselines too."""
        with using(self.ray, self.gpus_per_task):
            workflow.train(self._open(), models, endpoint, settings)
        return self._comparison()

    def tune(
        self,
        model: str,
        *,
        endpoint: str | None = None,
        search: Mapping[str, str] | None = None,
        trials: int = 20,
        **settings: Any,
    ) -> pd.DataFrame:
        """Returns model_comparison. The trials are in tuning_trials."""
        with using(self.ray, self.gpus_per_task):
            workflow.tune(self._open(), model, endpoint, settings, search or {}, trials)
        return self._comparison()

    def run(self, endpoint: str | None = None) -> pd.DataFrame:
        """Returns model_comparison."""
        with using(self.ray, self.gpus_per_task):
            workflow.run(self._open(), endpoint)
        return self._comparison()

    def report(self) -> Path:
        workflow.report(opened := self._open())
        return opened.report / "index.html"

    def explain(
        self, model: str = "signature", *, endpoint: str | None = None, patients: Sequence[str] = ()
    ) -> pd.DataFrame:
        """Returns the drivers, strongest first, and writes these patients' maps."""
        from cli import analyses

        return analyses.explain(self._open(), model, endpoint, [patients] if isinstance(patients, str) else patients)

    def ablate(self, model: str = "signature", *, endpoint: str | None = None, seeds: int = 5) -> pd.DataFrame:
        from cli import analyses

        with using(self.ray, self.gpus_per_task):
            return analyses.ablate(self._open(), model, endpoint, seeds)

    def predict(
        self,
        model: str = "signature",
        *,
        endpoint: str | None = None,
        output: str | Path | None = None,
        **files: Any,
    ) -> pd.DataFrame:
        """`files` are named as the command's options are: `cells`, `slides`, `regions`, `scans`, `masks`, `lobes`,
        `expression`, `samples`, `clinical`, `microns_per_pixel`, and `features`, which is a dict."""
        from cli import analyses
        from models_ml.new_files import NewFiles

        known = [field.name for field in fields(NewFiles)]
        if unknown := [name for name in files if name not in known]:
            raise StudyError(f"predict has no argument {unknown[0]!r}. {suggestion(unknown[0], known)}")
        target = Path(output).expanduser() if output else None
        with using(self.ray, self.gpus_per_task):
            return analyses.predict(self._open(), model, endpoint, NewFiles(**files), target)

    def sql(self, query: str, *values: object) -> pd.DataFrame:
        """Read-only. Each `?` in the query takes one of `values`."""
        with self._open().connect() as connection:
            try:
                return connection.execute(query, list(values)).df()
            except duckdb.Error as error:
                raise StudyError(str(error)) from None

    def _comparison(self) -> pd.DataFrame:
        return self.sql("from model_comparison order by endpoint, cohort, model")

    def _open(self) -> study.Study:
        return study.Study(self.folder)
