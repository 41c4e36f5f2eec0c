"""`clinical`: the cohorts, and their endpoints, stage and covariates."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from warehouse.config.section import AnyCase, Condition, Many, Section, TableFile, UserExpectation
from warehouse.errors import suggestion

DAYS_PER_UNIT = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}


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
    bare_key = "column"

    column: str
    name: str | None = None
    groups: dict[str, Condition] = {}
    reference: str | None = None
    unknown_values: Many[str] = []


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
