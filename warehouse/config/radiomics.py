"""`radiomics`: how a lesion is measured."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from warehouse.config.section import AnyCase, Many, Section


def _none_as(nothing: Any) -> BeforeValidator:
    words = ("none", "null", "no", "off", "false", "~")
    return BeforeValidator(lambda value: nothing if str(value).strip().lower() in words else value)


def _three_axes(value: Any) -> Any:
    if not isinstance(value, list | tuple):
        return [value] * 3
    if len(value) != 3:
        raise ValueError("state one size, three sizes such as [1, 1, 3], or none.")
    return value


def _two_ends(value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("state the lowest and highest Hounsfield unit to keep, such as [-150, 250].")
    return [end.replace("−", "-") if isinstance(end, str) else end for end in value]


def _rising(window: tuple[float, float]) -> tuple[float, float]:
    if window[0] >= window[1]:
        raise ValueError("state the lowest and then the highest Hounsfield unit to keep, not a level and a width.")
    return window


Finite = Annotated[float, Field(allow_inf_nan=False)]
Step = Annotated[float, Field(ge=0.25, le=10)]
Spacing = Annotated[tuple[Step, Step, Step], BeforeValidator(_three_axes)]
Window = Annotated[tuple[Finite, Finite], BeforeValidator(_two_ends), AfterValidator(_rising)]
Distinct = AfterValidator(lambda values: sorted(set(values)))


class Radiomics(Section):
    resample_mm: Annotated[Spacing | None, _none_as(None)] = (1.0, 1.0, 1.0)
    window_hu: Annotated[Window | None, _none_as(None)] = None
    ring_mm: Annotated[float, Field(ge=0, le=30), _none_as(0)] = 0
    ring_window_hu: Annotated[Window | None, _none_as(None)] = None
    bin_width: Annotated[float, Field(ge=1, le=1000)] = 25
    energy_shift_hu: Finite = 1000
    filters: Annotated[Many[Annotated[Literal["log", "wavelet"], AnyCase]], _none_as([]), Distinct] = ["log", "wavelet"]
    log_sigmas_mm: Annotated[Many[Step], Field(min_length=1, max_length=10), Distinct] = [1.0, 2.0, 3.0]

    @model_validator(mode="after")
    def _ring_holds_voxels(self) -> Self:
        if self.ring_window_hu and not self.ring_mm:
            raise ValueError("`ring_window_hu` needs a ring: state `ring_mm`.")
        if self.resample_mm and 0 < self.ring_mm < min(self.resample_mm):
            raise ValueError(f"a ring of {self.ring_mm:g} mm is thinner than a voxel. Raise it to `resample_mm`.")
        return self
