"""What every part of study.yml is built from."""

from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from warehouse.errors import suggestion

T = TypeVar("T")
Many = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
AnyCase = BeforeValidator(lambda value: str(value).strip().lower())
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Section(BaseModel):
    """A mapping of settings. A key left blank counts as not stated; an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    bare_key: ClassVar[str | None] = None
    """The key whose value may stand by itself, in place of the mapping."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        if cls.bare_key and not isinstance(values, dict):
            values = {cls.bare_key: values}
        if not isinstance(values, dict):
            return values
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in values if cls.model_config["extra"] == "forbid" else []:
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
    """What a column's value has to be."""

    bare_key = "values"

    values: Many[str] | None = None
    excluded: Annotated[Many[str], Field(alias="not")] = []
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.values or self.excluded) and self.min is None and self.max is None:
            raise ValueError("list the values, or state `not`, `min` or `max`.")
        return self


class UserExpectation(Section):
    """One of Great Expectations' column expectations, with its arguments as further keys."""

    model_config = ConfigDict(extra="allow")

    type: str
    column: str
