"""`scans`: CT volumes, and where their tumours are."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from warehouse.config.section import AnyCase, Many, Section, TableFile
from warehouse.config.tissue import Samples


class Boxes(TableFile):
    """A table of a box around each scan's tumour. A wrong convention would mirror it, so there is no default."""

    coordinates: Annotated[Literal["lps", "ras"], AnyCase]


class ScanSource(Section):
    path: str
    masks: str | None = None
    mask_labels: Many[str] = []
    boxes: Boxes | None = None
    lobes: str | None = None
    samples: Samples | None = None
    cohort: str | None = None
    skip: Many[str] = []
    radiomics: bool = True

    @model_validator(mode="after")
    def _one_kind_of_outline(self) -> Self:
        if bool(self.masks) == bool(self.boxes):
            raise ValueError("state where the tumours are: either `masks`, or `boxes`.")
        return self

    @property
    def has_radiomics(self) -> bool:
        return self.radiomics and bool(self.masks)

    @property
    def tables(self) -> list[str]:
        return [table.path for table in (self.samples, self.boxes) if table]
