"""The schema of study.yml."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from warehouse.errors import suggestion

T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}


class Section(BaseModel):
    """A mapping of settings. A key left blank counts as not stated; an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values:
            if key not in known:
                advice = suggestion(key, known) if known else "There are no settings."
                raise ValueError(f"unknown key {key!r}. {advice}")
        return {key: value for key, value in values.items() if value != ""}


class TableFile(Section):
    """A file of rows and columns, with what cannot always be seen from the file itself."""

    path: str
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal[".", ","] | None = None


class Endpoint(Section):
    time: str | None = None
    censored_time: str | None = None
    unit: Annotated[Literal["days", "weeks", "months", "years"], AnyCase] | None = None
    start: str | None = None
    end: str | None = None
    event: str
    event_values: Many[str]
    censored_values: Many[str]

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if self.start or self.end:
            if not (self.start and self.end) or self.time or self.censored_time:
                raise ValueError("state either `start` and `end` (dates), or `time` and `unit`.")
        elif not self.time:
            raise ValueError("state `time` and `unit`, or `start` and `end` (dates).")
        elif not self.unit:
            raise ValueError(f"state the `unit` of column {self.time!r}: days, weeks, months or years.")
        return self


class Stage(Section):
    group: str | None = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    site: Annotated[str, AnyCase] | None = None
    edition: str | None = None


class Treatment(Section):
    column: str
    treated_values: Many[str]
    untreated_values: Many[str]


class Cohort(TableFile):
    cohort: str = "main"
    role: Annotated[Literal["development", "external"], AnyCase] = "development"
    id_prefix: str = ""
    patient: str
    date_order: Annotated[Literal["dmy", "mdy", "ymd"], AnyCase] | None = None
    endpoints: Annotated[dict[str, Endpoint], Field(min_length=1)]
    stage: Stage = Stage()
    covariates: Many[str] = []
    treatment: Treatment | None = None
    batch: str | None = None

    @property
    def columns(self) -> list[str]:
        """Every column that this entry names."""
        names = [self.patient, self.stage.group, self.stage.t, self.stage.n, self.stage.m, *self.covariates]
        names += [self.treatment.column if self.treatment else None, self.batch]
        for endpoint in self.endpoints.values():
            names += [endpoint.event, endpoint.time, endpoint.censored_time, endpoint.start, endpoint.end]
        return [name for name in names if name]


class Samples(TableFile):
    """A table that says whose each image is."""

    image: str = "image"
    patient: str = "patient"

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


class CellSource(TableFile):
    format: Annotated[str, AnyCase] = "auto"
    microns_per_pixel: Positive | None = None
    cohort: str | None = None
    patient: str | None = None
    samples: Samples | None = None
    image: str | None = None
    x: str | None = None
    y: str | None = None
    features: Many[str] | None = None
    categories: Many[str] | None = None
    check_spacing: bool = True


class PatientTable(TableFile):
    """Entries with one name are parts of one table, such as one for each cohort."""

    name: str
    patient: str
    cohort: str | None = None


class FeatureSource(PatientTable):
    columns: Many[str] | None = None


class ScoreSource(PatientTable):
    risk: str
    higher_is: Annotated[Literal["worse", "better"], AnyCase] = "worse"


class Graphs(Section):
    radius_um: Annotated[float, Field(ge=1, le=1000)] = 20
    tile_cells: Annotated[int, Field(ge=2, le=1000)] = 100


def _ascending(thresholds: tuple[float, float]) -> tuple[float, float]:
    if thresholds[0] > thresholds[1]:
        raise ValueError("give the lower threshold first.")
    return thresholds


Thresholds = Annotated[tuple[Positive, Positive], AfterValidator(_ascending)]


class Labels(Section):
    binary: Thresholds = (24, 48)
    ternary: Thresholds = (12, 60)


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


class ModelRequest(BaseModel):
    """A plugin's name, and its settings as further keys. `as` stores the run under another name."""

    model_config = ConfigDict(extra="allow")

    name: str
    alias: Annotated[str | None, Field(alias="as")] = None

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class Config(Section):
    title: str | None = None
    simulated: bool = False
    clinical: Annotated[Many[Cohort], Field(min_length=1)]
    cells: Many[CellSource] = []
    features: Many[FeatureSource] = []
    scores: Many[ScoreSource] = []
    graphs: Graphs = Graphs()
    labels: Labels = Labels()
    validation: Validation = Validation()
    evaluation: Evaluation = Evaluation()
    models: Many[ModelRequest] = []

    @model_validator(mode="after")
    def _cohorts_fit_together(self) -> Self:
        names = [cohort.cohort for cohort in self.clinical]
        if len(set(names)) < len(names):
            raise ValueError("give each `clinical` entry its own `cohort` name.")
        if not self.endpoints:
            raise ValueError("at least one `clinical` entry must have the role `development`.")
        if self.cells and "composition" in [source.name for source in self.features]:
            raise ValueError("the feature set `composition` is made from the cells. Give yours another name.")
        sources: list[CellSource | PatientTable] = [*self.cells, *self.features, *self.scores]
        for source in sources:
            if source.cohort and source.cohort not in names:
                raise ValueError(f"there is no cohort {source.cohort!r}. {suggestion(source.cohort, names)}")
            if not source.cohort and len({cohort.id_prefix for cohort in self.clinical}) > 1:
                raise ValueError(
                    f"state the `cohort` of {source.path!r}: with an `id_prefix` in use, "
                    "a patient ID alone does not say whose they are."
                )
        return self

    @property
    def endpoints(self) -> list[str]:
        """The endpoints that models can be trained on. The first is the default."""
        development = [cohort for cohort in self.clinical if cohort.role == "development"]
        return list(dict.fromkeys(name for cohort in development for name in cohort.endpoints))

    def id_prefix(self, cohort: str | None) -> str:
        return next(entry.id_prefix for entry in self.clinical if cohort in (None, entry.cohort))
