"""The commands as methods that return DataFrames."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd

from cli import workflow
from cli.messages import show_messages
from warehouse import study
from warehouse.errors import StudyError


class Study:
    """A folder with a study.yml. Each call reads it afresh, and none keeps the warehouse open."""

    def __init__(self, folder: str | Path = ".") -> None:
        self.folder = study.Study(Path(folder).expanduser()).root
        show_messages()

    def __repr__(self) -> str:
        return f"Study({str(self.folder)!r})"

    def build(self) -> None:
        workflow.build_with_scores(self._open())

    def train(self, *models: str, endpoint: str | None = None, **settings: Any) -> pd.DataFrame:
        """Returns model_comparison, which has the baselines too."""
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
        workflow.tune(self._open(), model, endpoint, settings, search or {}, trials)
        return self._comparison()

    def run(self, endpoint: str | None = None) -> pd.DataFrame:
        """Returns model_comparison."""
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

        return analyses.ablate(self._open(), model, endpoint, seeds)

    def predict(self, model: str = "signature", *, endpoint: str | None = None, **files: Any) -> pd.DataFrame:
        """`files`: `cells`, `slides`, `regions`, `samples`, `clinical`, `features` (a dict), `microns_per_pixel`."""
        from cli import analyses
        from models_ml.new_files import NewFiles

        return analyses.predict(self._open(), model, endpoint, NewFiles(**files), None)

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
