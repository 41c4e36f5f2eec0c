"""The error of a load that was refused."""

from collections.abc import Mapping, Sequence
from typing import Any

from warehouse.errors import StudyError


class LoadRefused(StudyError):
    """The source files were not loaded. `findings` has the outcome of each check, if they got that far."""

    def __init__(self, message: str, findings: Sequence[Mapping[str, Any]] = ()) -> None:
        super().__init__(message)
        self.findings = findings
