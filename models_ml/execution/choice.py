"""Where a command's tasks are to run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from warehouse.errors import StudyError
from warehouse.extras import require_extra

chosen: ContextVar[tuple[str, float | None] | None] = ContextVar("cluster", default=None)


@contextmanager
def using(ray_address: str | None, gpus_per_task: float | None) -> Iterator[None]:
    """Within it, tasks go to this Ray cluster, which is contacted when the first one comes."""
    if ray_address is None:
        if gpus_per_task is not None:
            raise StudyError("--gpus-per-task needs --ray. On this machine, a model's `device` setting decides.")
        yield
        return
    require_extra("ray", "--ray")
    if not re.fullmatch(r"[\w.-]+:\d{1,5}", ray_address):
        raise StudyError("--ray takes a running cluster's HOST:PORT, such as 10.0.0.1:6379.")
    token = chosen.set((ray_address, gpus_per_task))
    try:
        yield
    finally:
        chosen.reset(token)
