"""The refusal of a file that does not hold the weights it should."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError

from warehouse.errors import StudyError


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
