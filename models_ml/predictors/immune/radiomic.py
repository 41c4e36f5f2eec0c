"""The radiomic ImmunoScore: an SVM that tells a high from a low ImmunoScore by the scan alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction
from models_ml.predictors.design import Design
from models_ml.predictors.immune.immunoscore import CellTypeSearch, ImmunoScore, ImmunoScoreSettings
from models_ml.predictors.lasso import detail_rows
from models_ml.predictors.linear import MODEL_FILE, FeatureSetPredictor, Table
from models_ml.predictors.stacking import Part
from models_ml.predictors.svm import Svm
from warehouse.config.section import AnyCase, Many, Positive
from warehouse.errors import StudyError
from warehouse.storage import read_json, write_json

_FEWEST_IN_A_CLASS = 3


class RadiomicSettings(CellTypeSearch):
    features: Many[str] = Field(["radiomics"], description="the sets in patient_features that the SVM reads")
    fractions: Many[str] = Field(["immune"], min_length=1, description="the sets that its ImmunoScore is learnt from")
    top_features: int = Field(100, ge=1, le=1000, description="how many of Relief's best features are kept")
    neighbours: int = Field(40, ge=1, le=1000, description="of each class, that Relief compares a patient with")
    selection_folds: int = Field(5, ge=3, le=20, description="of the cross-validation that chooses how many to use")
    kernel: Annotated[Literal["linear", "rbf"], AnyCase] = Field("linear", description="of the SVM")
    cost: Positive = Field(1.0, le=100, description="of a patient inside the SVM's margin")

    @model_validator(mode="after")
    def _label_is_no_feature(self) -> Self:
        if shared := sorted({*self.features} & {*self.fractions}):
            raise ValueError(f"{shared[0]!r} makes the label (`fractions`), so it cannot be among the `features` too.")
        return self


@dataclass(frozen=True)
class Label:
    """A fold's own ImmunoScore, cut at the median of its training patients."""

    predictor: ImmunoScore
    fitted: Part

    def margins(self, patients: Patients) -> pd.Series:
        """For those who have fractions: how many standard deviations their ImmunoScore is above the cut-off."""
        scores = self.fitted.model.predict(patients.only(self.predictor.eligible(patients))).scores
        return (scores - self.fitted.scale.cutoff) / self.fitted.scale.spread


@dataclass
class RadiomicModel(Model):
    """With no `svm` it is empty. The fields after `note` are of the fit, and are not saved."""

    table: Table
    design: Design
    svm: Svm | None
    note: str | None
    label: Label | None = None
    shown: list[pd.DataFrame] = field(default_factory=list)
    inner_scores: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))

    def predict(self, patients: Patients) -> Prediction:
        scores = self.svm.scores(self.design.matrix(self.table(patients))) if self.svm else 0.0
        return Prediction(pd.Series(scores, patients.ids))

    def used_variables(self) -> set[str]:
        return set(self.design.variables)

    def typical_scores(self, own: pd.Series) -> pd.Series:
        """The SVM's own patients lie at its two margins, where few others will, so their median is no cut-off."""
        return self.inner_scores.reindex(own.index).fillna(own)

    def details(self, held_out: Patients) -> pd.DataFrame:
        shown = [*self.shown]
        if self.label:
            margins = self.label.margins(held_out)
            shown.append(detail_rows(immunoscore={"patient_id": margins.index, "value": margins.to_numpy()}))
        shown = [rows for rows in shown if len(rows)]
        return pd.concat(shown, ignore_index=True) if shown else pd.DataFrame()

    def save(self, folder: Path) -> None:
        write_json(folder / MODEL_FILE, {"design": self.design.to_json(), "note": self.note})
        if self.svm:
            self.svm.save(folder)


class RadiomicImmunoScore(FeatureSetPredictor[RadiomicSettings]):
    """An SVM on the radiomic features that Relief ranks best, trained to tell a high ImmunoScore from a low one."""

    Settings = RadiomicSettings
    space: ClassVar[Mapping[str, str]] = {"cost": "log 0.03..30", "neighbours": "log 5..80", "kernel": "[linear, rbf]"}

    @cached_property
    def _immunoscore(self) -> ImmunoScore:
        search = self.settings.model_dump(include=set(CellTypeSearch.model_fields))
        return ImmunoScore(ImmunoScoreSettings(**search, features=self.settings.fractions))

    @property
    def inputs(self) -> Sequence[str]:
        return [*self.inputs_to_predict, *self._immunoscore.inputs]

    @property
    def inputs_to_predict(self) -> Sequence[str]:
        return super().inputs

    def fit(self, fold: Fold) -> Model:
        both = fold.sample.patients.only(self._immunoscore.eligible(fold.sample.patients))
        if both.ids.empty:
            scans, fractions = (" or ".join(sets) for sets in (self.settings.features, self.settings.fractions))
            raise StudyError(
                f"The radiomic ImmunoScore is learnt from patients who have both {scans} and {fractions}, and a fold "
                "has none to train on. Check that the two name their patients alike."
            )
        everyone = fold.widened(self._immunoscore).sample  # The label needs no scan.
        sample = everyone.only(self._immunoscore.eligible(everyone.patients))
        immunoscore = self._immunoscore.fit(Fold(sample, sample.patients.ids[:0], fold.seed))
        if len(immunoscore.design):
            model = self._classifier(
                both, Label(self._immunoscore, Part.scaled(immunoscore, sample.patients)), fold.seed
            )
        else:
            model = self._empty(f"no ImmunoScore to learn ({str(immunoscore.note).removeprefix('empty model: ')})")
        model.shown.append(immunoscore.path)
        return model

    def load(self, folder: Path) -> Model:
        saved = read_json(folder / MODEL_FILE)
        design = Design.from_json(saved["design"])
        svm = Svm.load(folder, self.settings.kernel) if len(design) else None
        return RadiomicModel(self.table, design, svm, saved["note"])

    def describe(self) -> str:
        settings = self.settings
        kernel = "a linear" if settings.kernel == "linear" else "a radial"
        return (
            f"was a support vector machine on {' and '.join(settings.features)}, with {kernel} kernel and a cost of "
            f"{settings.cost:g}, for an ImmunoScore above the training median. That {self._immunoscore.describe()}. "
            f"Also within each fold, Relief ({settings.neighbours} neighbours) ranked the features, and the number "
            f"used, at most {settings.top_features}, had the best AUC in a {settings.selection_folds}-fold "
            "cross-validation whose folds each ranked them again"
        )

    def _classifier(self, patients: Patients, label: Label, seed: int) -> RadiomicModel:
        from models_ml.predictors.immune.selection import select  # SciPy is slow to load.

        settings, rows = self.settings, self.table(patients)
        is_high, design = label.margins(patients).to_numpy() > 0, Design.learn(rows)
        classes = f"{is_high.sum()} high and {(~is_high).sum()} low"
        if min(is_high.sum(), (~is_high).sum()) < _FEWEST_IN_A_CLASS:
            return self._empty(f"too few training patients have both a scan and an ImmunoScore ({classes})", label)
        if not len(design):
            return self._empty("nothing varies among the training patients", label)

        x, fit = design.matrix(rows), partial(Svm.fit, kernel=settings.kernel, cost=settings.cost)
        sizes = {"top": settings.top_features, "neighbours": settings.neighbours, "folds": settings.selection_folds}
        found = select(x, is_high, fit, **sizes, seed=seed)
        used, auc = found.ranked[: found.count], found.auc
        shown = detail_rows(
            relief={
                "name": design.variables[found.ranked],
                "x": range(1, len(found.ranked) + 1),
                "value": found.weights,
            },
            auc={"x": found.counts, "value": auc.mean(axis=0), "spread": auc.std(axis=0, ddof=1) / np.sqrt(len(auc))},
            chosen_count={"x": [found.count]},
        )
        note = f"{found.count} of {len(design):,} features, learnt from {classes} ImmunoScores"
        inner_scores = pd.Series(found.held_out_scores, patients.ids)
        return RadiomicModel(
            self.table, design.only(used), fit(x[:, used], is_high), note, label, [shown], inner_scores
        )

    def _empty(self, reason: str, label: Label | None = None) -> RadiomicModel:
        return RadiomicModel(self.table, Design.learn(pd.DataFrame(index=[0])), None, f"empty model: {reason}", label)
