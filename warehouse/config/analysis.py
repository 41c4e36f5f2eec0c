"""How models are trained and judged, and which."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from warehouse.config.section import AnyCase, Many, Positive, Section


def _ascending(thresholds: tuple[float, float]) -> tuple[float, float]:
    if thresholds[0] > thresholds[1]:
        raise ValueError("give the lower threshold first.")
    return thresholds


Thresholds = Annotated[tuple[Positive, Positive], AfterValidator(_ascending)]


def _one_time(months: Any) -> Any:
    if isinstance(months, list | tuple) and (len(months) != 2 or months[0] != months[1]):
        raise ValueError("give one number of months.")
    return months if isinstance(months, list | tuple) else (months, months)


class Labels(Section):
    binary: Thresholds = (24, 48)
    ternary: Thresholds = (12, 60)
    horizon: Annotated[Thresholds, BeforeValidator(_one_time)] = (60, 60)
    """Stated as one time, which is both thresholds."""


class Validation(Section):
    folds: Annotated[int, Field(ge=2, le=100)] = 5
    repeats: Annotated[int, Field(ge=1, le=100)] = 1
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    hold_out: Annotated[Literal["patients", "batches"], AnyCase] = "patients"
    test_patients: Many[str] = []


class Evaluation(Section):
    horizons_months: Annotated[Many[Positive], Field(min_length=1, max_length=6)] = [12, 36, 60]
    resamples: Annotated[int, Field(ge=200, le=10_000)] = 1000
    risk_categories: Annotated[Many[Annotated[float, Field(gt=0, lt=1)]], Field(max_length=4)] = []
    treatment_stages: Many[Many[Literal["0", "I", "II", "III", "IV"]]] = [["II", "III"]]


class ModelRequest(Section):
    """A plugin's name, and its settings as further keys. `as` stores the run under another name."""

    model_config = ConfigDict(extra="allow")
    bare_key = "name"

    name: str
    alias: Annotated[str | None, Field(alias="as")] = None

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class ExtractorRequest(ModelRequest):
    """An extractor plugin and its files. It makes the feature set `as`, or else one of its own name."""

    path: str

    @property
    def feature_set(self) -> str:
        return self.alias or self.name
