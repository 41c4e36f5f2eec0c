"""The schema of study.yml."""

import re
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import quote

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from warehouse.errors import suggestion

T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
NUCLEUS_FEATURES = ["area", "major", "minor", "ratio", "rMean", "gMean", "bMean", "distMean", "distMax", "distMin"]
LARGEST_NUCLEUS_UM2 = 1000
SLIDE_MICRONS_PER_PIXEL = (0.1, 0.75)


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


class Condition(Section):
    """What a column's value has to be. A bare value, or a list, stands for `values`."""

    values: Many[str] | None = None
    excluded: Annotated[Many[str], Field(alias="not")] = []
    min: float | None = None
    max: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_values(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else {"values": value}

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.values or self.excluded) and self.min is None and self.max is None:
            raise ValueError("list the values, or state `not`, `min` or `max`.")
        return self


class UserExpectation(BaseModel):
    """One of Great Expectations' column expectations, with its arguments as further keys."""

    model_config = ConfigDict(extra="allow", frozen=True)

    type: str
    column: str


class Endpoint(Section):
    time: str | None = None
    censored_time: str | None = None
    unit: Annotated[Literal["days", "weeks", "months", "years"], AnyCase] | None = None
    start: str | None = None
    end: str | None = None
    censored_end: str | None = None
    event: str = ""
    event_values: Many[str] = []
    censored_values: Many[str] = []
    unknown_values: Many[str] = []
    first_of: list["Endpoint"] = []

    @model_validator(mode="after")
    def _one_clock(self) -> Self:
        if self.first_of:
            if self.model_fields_set != {"first_of"}:
                raise ValueError("`first_of` takes no other keys: each of its parts has its own time and status.")
        elif unstated := {"event", "event_values", "censored_values"} - self.model_fields_set:
            raise ValueError(f"state {', '.join(f'`{key}`' for key in sorted(unstated))}; there is no default.")
        elif self.start or self.end or self.censored_end:
            if not (self.start and self.end) or self.time or self.censored_time:
                raise ValueError("state either `start` and `end` (dates), or `time` and `unit`.")
        elif not self.time:
            raise ValueError("state `time` and `unit`, or `start` and `end` (dates).")
        elif not self.unit:
            raise ValueError(f"state the `unit` of column {self.time!r}: days, weeks, months or years.")
        return self

    @property
    def parts(self) -> list["Endpoint"]:
        """The simple endpoints whose first event is this one's."""
        return [simple for part in self.first_of for simple in part.parts] or [self]

    @property
    def time_unit(self) -> str:
        return self.unit if self.time and self.unit else "days"


class Covariate(Section):
    column: str
    name: str | None = None
    groups: dict[str, Condition] = {}
    reference: str | None = None
    unknown_values: Many[str] = []

    @model_validator(mode="before")
    @classmethod
    def _bare_column(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value


class Stage(Section):
    group: str | None = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    site: Annotated[str, AnyCase] | None = None
    edition: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The parts that are read from columns. An edition is a column unless it reads like `8` or `7th`."""
        is_stated = re.fullmatch(r"(?i)(ajcc|uicc)? ?\d+ ?(th)? ?(ed\.?|edition)?", self.edition or "")
        return self.model_dump(exclude={"site", "edition"} if is_stated else {"site"}, exclude_none=True)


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
    covariates: Many[Covariate] = []
    treatment: Treatment | None = None
    batch: str | None = None
    include: dict[str, Condition] = {}
    expectations: Many[UserExpectation] = []

    @field_validator("endpoints", mode="before")
    @classmethod
    def _parts_by_name(cls, endpoints: Any) -> Any:
        """A part of `first_of` may be the name of another endpoint."""
        if not isinstance(endpoints, dict):
            return endpoints
        simple = {name: each for name, each in endpoints.items() if isinstance(each, dict) and "first_of" not in each}

        def part(stated: Any) -> Any:
            if isinstance(stated, str) and stated not in simple:
                raise ValueError(f"`first_of` names no simple endpoint {stated!r}. {suggestion(stated, simple)}")
            return simple[stated] if isinstance(stated, str) else stated

        return {
            name: each | {"first_of": list(map(part, each["first_of"]))}
            if isinstance(each, dict) and isinstance(each.get("first_of"), list)
            else each
            for name, each in endpoints.items()
        }

    @property
    def columns(self) -> list[str]:
        """Every column that this entry takes its data from."""
        names = [self.patient, *self.stage.columns.values(), *(each.column for each in self.covariates)]
        optional = [self.treatment.column if self.treatment else None, self.batch]
        for part in (part for endpoint in self.endpoints.values() for part in endpoint.parts):
            optional += [part.event, part.time, part.censored_time, part.start, part.end, part.censored_end]
        return names + [name for name in optional if name]


class ImageColumns(TableFile):
    """The columns that say which image, or which core of a tissue microarray, a row is about."""

    image: str | None = None
    slide: str | None = None
    spot: str | None = None
    row: str | None = None
    column: str | None = None
    batch: str | None = None

    @property
    def image_columns(self) -> dict[str, str]:
        return self.model_dump(include={"image", "slide", "spot", "row", "column", "batch"}, exclude_none=True)


class Samples(ImageColumns):
    """A table that says whose each image or core is."""

    patient: str | None = None
    tissue: str | None = None
    tumour_values: Many[str] | None = None
    valid: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value


def _joined(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, list) else value


class CellSource(ImageColumns):
    format: Annotated[str, AnyCase] = "auto"
    microns_per_pixel: Positive | None = None
    cohort: str | None = None
    patient: str | None = None
    samples: Samples | None = None
    x: str | None = None
    y: str | None = None
    features: Many[str] | None = None
    categories: Many[str] | None = None
    markers: dict[str, Annotated[str, Field(min_length=1)]] = {}
    phenotypes: dict[str, Annotated[str, BeforeValidator(_joined)]] = {}
    include: dict[str, Condition] = {}
    min_cells: Annotated[int, Field(ge=1)] = 1
    check_spacing: bool = True
    expectations: Many[UserExpectation] = []

    @model_validator(mode="after")
    def _one_source_of_patients(self) -> Self:
        if self.patient and self.samples:
            raise ValueError("state `patient` (a column of the cell tables) or `samples`, not both.")
        return self


class Nuclei(Section):
    max_area_um2: Annotated[float, Field(ge=20, le=LARGEST_NUCLEUS_UM2)] = 300


class SlideSource(Section):
    path: str
    regions: str | None = None
    regions_optional: bool = False
    tumour_classes: Many[str] = []
    microns_per_pixel: Annotated[float, Field(ge=SLIDE_MICRONS_PER_PIXEL[0], le=SLIDE_MICRONS_PER_PIXEL[1])] | None = (
        None
    )
    cohort: str | None = None
    samples: Samples | None = None
    min_nuclei: Annotated[int, Field(ge=1)] = 100

    def as_cells(self, nuclei: Nuclei) -> CellSource:
        """How the extractor's tables of nuclei are read."""
        return CellSource.model_validate(
            {"path": self.path, "cohort": self.cohort, "samples": self.samples, "min_cells": self.min_nuclei}
            | {"format": "generic", "x": "x_um", "y": "y_um", "microns_per_pixel": 1, "check_spacing": False}
            | {"features": NUCLEUS_FEATURES, "categories": [], "include": {"area": {"max": nuclei.max_area_um2}}}
        )


class MutationSource(TableFile):
    cohort: str | None = None
    patient: str | None = None
    gene: str | None = None
    sequenced: TableFile | None = None
    min_share: Annotated[float, Field(ge=0.01, lt=1)] = 0.15


class ExpressionSource(TableFile):
    cohort: str | None = None
    gene_sets: str | None = None
    min_share_chosen: Annotated[float, Field(ge=0, lt=1)] = 0.8
    min_rho: Annotated[float, Field(ge=0, le=1)] = 0.3
    top_genes: Annotated[int, Field(ge=1)] = 100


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


class ExtractorRequest(ModelRequest):
    """An extractor plugin and its files. It makes the feature set `as`, or else one of its own name."""

    path: str

    @property
    def feature_set(self) -> str:
        return self.alias or self.name

    @property
    def table(self) -> str:
        return f".oncomart/extracted/{quote(self.feature_set, safe='')}.parquet"


class Config(Section):
    title: str | None = None
    simulated: bool = False
    clinical: Annotated[Many[Cohort], Field(min_length=1)]
    cells: Many[CellSource] = []
    features: Many[FeatureSource] = []
    extractors: Many[ExtractorRequest] = []
    scores: Many[ScoreSource] = []
    slides: Many[SlideSource] = []
    nuclei: Nuclei = Nuclei()
    mutations: MutationSource | None = None
    expression: ExpressionSource | None = None
    graphs: Graphs = Graphs()
    labels: Labels = Labels()
    validation: Validation = Validation()
    evaluation: Evaluation = Evaluation()
    models: Many[ModelRequest] = []

    @model_validator(mode="after")
    def _extracted_tables_are_features(self) -> Self:
        for each in self.extractors:
            if each.feature_set in [source.name for source in self.features]:
                raise ValueError(f"two feature sets are called {each.feature_set!r}. Name the extractor's with `as:`.")
            self.features.append(FeatureSource(name=each.feature_set, path=each.table, patient="patient_id"))
        return self

    @model_validator(mode="after")
    def _nuclei_are_cells(self) -> Self:
        if self.slides and self.cells:
            raise ValueError("a study has `cells` or `slides`, not both, as all its cells need the same features.")
        if self.slides and "morphology" in [source.name for source in self.features]:
            raise ValueError("the feature set `morphology` is made from the slides. Give yours another name.")
        self.cells.extend(source.as_cells(self.nuclei) for source in self.slides)
        return self

    @model_validator(mode="after")
    def _cohorts_fit_together(self) -> Self:
        names = [cohort.cohort for cohort in self.clinical]
        if len(set(names)) < len(names):
            raise ValueError("give each `clinical` entry its own `cohort` name.")
        if not self.endpoints:
            raise ValueError("at least one `clinical` entry must have the role `development`.")
        if self.cells and (taken := {"composition", "spatial"} & {source.name for source in self.features}):
            raise ValueError(f"the feature set `{min(taken)}` is made from the cells. Give yours another name.")
        sources: list[Any] = [*self.cells, *self.features, *self.scores, self.mutations, self.expression]
        for source in filter(None, sources):
            if source.cohort and source.cohort not in names:
                raise ValueError(f"there is no cohort {source.cohort!r}. {suggestion(source.cohort, names)}")
            if not source.cohort and len({cohort.id_prefix for cohort in self.clinical}) > 1:
                raise ValueError(
                    f"state the `cohort` of {source.path!r}: with an `id_prefix` in use, "
                    "a patient ID alone does not say whose they are."
                )
        return self

    @property
    def feature_sets(self) -> list[str]:
        """Those that a model of features chooses among."""
        names = ["morphology"] * bool(self.slides) + [source.name for source in self.features]
        return list(dict.fromkeys(names)) or ["composition"] * bool(self.cells)

    @property
    def endpoints(self) -> list[str]:
        """The endpoints that models can be trained on. The first is the default."""
        development = [cohort for cohort in self.clinical if cohort.role == "development"]
        return list(dict.fromkeys(name for cohort in development for name in cohort.endpoints))

    def id_prefix(self, cohort: str | None) -> str:
        return next(entry.id_prefix for entry in self.clinical if cohort in (None, entry.cohort))
