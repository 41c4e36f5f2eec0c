"""`cells` and `slides`, and how their cells are joined."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from warehouse.config.section import AnyCase, Condition, Many, Positive, Section, TableFile, UserExpectation

NUCLEUS_FEATURES = ["area", "major", "minor", "ratio", "rMean", "gMean", "bMean", "distMean", "distMax", "distMin"]
LARGEST_NUCLEUS_UM2 = 1000
SLIDE_MICRONS_PER_PIXEL = (0.1, 0.75)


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

    bare_key = "path"

    patient: str | None = None
    tissue: str | None = None
    tumour_values: Many[str] | None = None
    valid: str | None = None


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


class NucleusTables(CellSource):
    """The tables that the extractor makes of slides."""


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

    def as_cells(self, nuclei: Nuclei) -> NucleusTables:
        """How the extractor's tables of nuclei are read."""
        return NucleusTables.model_validate(
            {"path": self.path, "cohort": self.cohort, "samples": self.samples, "min_cells": self.min_nuclei}
            | {"format": "generic", "x": "x_um", "y": "y_um", "microns_per_pixel": 1, "check_spacing": False}
            | {"features": NUCLEUS_FEATURES, "categories": [], "include": {"area": {"max": nuclei.max_area_um2}}}
        )


class Graphs(Section):
    radius_um: Annotated[float, Field(ge=1, le=1000)] = 20
    tile_cells: Annotated[int, Field(ge=2, le=1000)] = 100
