"""Cox on clinical covariates and other models' scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Predictor
from models_ml.predictors.baselines import ClinicalSettings, clinical_inputs, clinical_table, describe_clinical
from models_ml.predictors.linear import IMPUTATION, LinearModel, fit_ridge, load_linear
from models_ml.predictors.stacking import Part, cross_fit
from warehouse.config.analysis import ModelRequest
from warehouse.config.section import Many


class NomogramSettings(ClinicalSettings):
    scores: Many[ModelRequest] = Field([], description="models of the study, or imported scores, to combine")
    inner_folds: int = Field(5, ge=2, le=20, description="how often each of those is refitted to learn its weight")


@dataclass
class NomogramModel(LinearModel):
    parts: list[Part] = field(default_factory=list)

    def used_variables(self) -> set[str]:
        return super().used_variables().union(*(part.model.used_variables() for part in self.parts))

    def save(self, folder: Path) -> None:
        super().save(folder)
        for number, part in enumerate(self.parts, start=1):
            part.save(folder / f"part_{number}")


class Nomogram(Predictor[NomogramSettings]):
    """Cox on stage, covariates and other models' scores, drawn as a nomogram."""

    Settings = NomogramSettings
    missing_values = f"Patients without each of its scores were not scored. {IMPUTATION}"

    @cached_property
    def _parts(self) -> dict[str, Predictor]:
        from models_ml.registry import choose  # Which lists this plugin too.

        choices = (choose(request.name, request.settings, request.alias) for request in self.settings.scores)
        return {f"{choice.name} risk": choice.predictor for choice in choices}

    @property
    def inputs(self) -> Sequence[str]:
        inputs = clinical_inputs(self.settings)
        for part in self._parts.values():
            inputs += [*part.inputs, *([f"labels/{part.scheme}"] if part.scheme else [])]
        return list(dict.fromkeys(inputs))

    @property
    def inputs_to_predict(self) -> Sequence[str]:
        of_parts = [name for part in self._parts.values() for name in part.inputs_to_predict]
        return list(dict.fromkeys([*clinical_inputs(self.settings), *of_parts]))

    def eligible(self, patients: Patients) -> pd.Index:
        if not self._parts:
            return patients.ids[clinical_table(self.settings, patients).notna().any(axis="columns")]
        ids = patients.ids
        for part in self._parts.values():
            ids = ids.intersection(part.eligible(patients))
        return ids

    def fit(self, fold: Fold) -> Model:
        folds = self.settings.inner_folds
        fitted = {name: cross_fit(part, fold.widened(part), folds) for name, part in self._parts.items()}
        rows = clinical_table(self.settings, fold.sample.patients).assign(**{name: fitted[name][0] for name in fitted})
        parts = [part for _, part in fitted.values()]
        # A score that only runs the wrong way on held-out patients is noise, and gets no weight.
        linear = fit_ridge(partial(self._table, parts), fold, self.settings.penalty, rows=rows, positive=fitted)
        return NomogramModel(**vars(linear), parts=parts)

    def load(self, folder: Path) -> Model:
        parts = [Part.load(part, folder / f"part_{n}") for n, part in enumerate(self._parts.values(), start=1)]
        return NomogramModel(**vars(load_linear(partial(self._table, parts), folder)), parts=parts)

    def describe(self) -> str:
        variables = ", ".join([*describe_clinical(self.settings), *(f"the {name}" for name in self._parts)])
        weights = (
            f"; each score was refitted within the fold, and weighed on its inner {self.settings.inner_folds}-fold "
            "held-out predictions; a score made from tables also learnt from training patients who lack other scores"
        )
        return f"was a Cox model of {variables}" + weights * bool(self._parts)

    def _table(self, parts: Sequence[Part], patients: Patients) -> pd.DataFrame:
        risks = {name: part.risk(patients) for name, part in zip(self._parts, parts, strict=True)}
        return clinical_table(self.settings, patients).assign(**risks)
