"""Loading a file of weights: once for a process, and with a refusal if it does not hold what it should."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

from warehouse.errors import StudyError

T = TypeVar("T")


def kept_until_changed(load: Callable[..., T]) -> Callable[..., T]:
    """Keeps the last result of `load(weights, ...)`, until that file is written again."""

    @lru_cache(maxsize=1)
    def kept(_version: tuple[int, int], *arguments: Any) -> T:
        return load(*arguments)

    @wraps(load)
    def current(weights: Path, *arguments: Any) -> T:
        return kept((weights.stat().st_mtime_ns, weights.stat().st_size), weights, *arguments)

    return current


@contextmanager
def loading(path: Path, setting: str, network: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # torch and safetensors raise a dozen kinds for a damaged or foreign file.
        # torch's own text for a refused pickle advises turning its guard off.
        reason = "it is not a file of plain tensors" if isinstance(error, UnpicklingError) else str(error)
        raise StudyError(
            f"{path} (`{setting}`) does not hold the weights of {network}: {textwrap.shorten(reason, 240)}"
        ) from error
