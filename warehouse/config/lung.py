"""`lung`: how a chest scan becomes a graph."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from warehouse.config.section import AnyCase, Section

Label = Annotated[int, Field(ge=1)]
Whole = BeforeValidator(lambda value: int(value) if str(value).strip().isdecimal() else value)
ResNetDepth = Annotated[Literal[10, 18, 34, 50, 101, 152, 200], Whole]


class LobeLabels(Section):
    """The value of each lobe in a user's lobe mask. The defaults are lungmask's."""

    left_upper: Label = 1
    left_lower: Label = 2
    right_upper: Label = 3
    right_middle: Label = 4
    right_lower: Label = 5

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        labels = self.model_dump()
        if len(set(labels.values())) < len(labels):
            stated = ", ".join(f"{lobe} {label}" for lobe, label in labels.items())
            raise ValueError(f"each of the five lobes needs a label of its own, but they are {stated}.")
        return self


class Lung(Section):
    lobes: Annotated[Literal["lungmask", "approximate"], AnyCase] = "lungmask"
    lobe_labels: LobeLabels = LobeLabels()
    lobe_weights: str | None = None
    encoder: Annotated[Literal["medicalnet", "resnet18"], AnyCase] = "medicalnet"
    encoder_weights: str | None = None
    medicalnet_depth: ResNetDepth = 50

    @model_validator(mode="after")
    def _weights_are_used(self) -> Self:
        if self.lobe_weights and self.lobes == "approximate":
            raise ValueError("`lobe_weights` is for `lobes: lungmask`. Approximate lobes use no weights.")
        return self
