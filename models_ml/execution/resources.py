"""How tasks share cores, memory and a GPU.

Sums come out differently in their last bits with another number of threads. So a task's threads follow from the
driver's cores and the size of the work alone: never from timing, from what is left to do, or from where it runs.
"""

import importlib
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, cached_property

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_SMALL_BYTES = 4 * 2**20
_MOST_COPIED_BYTES = 128 * 2**20  # In all local workers together.
_MOST_LIGHT_PROCESSES = 8
_MOST_HEAVY_PROCESSES = 4

is_in_task: ContextVar[bool] = ContextVar("is_in_task", default=False)


@cache
def cores() -> int:
    """As many as torch would use."""
    import joblib

    stated = os.environ.get("OMP_NUM_THREADS", "")
    physical = int(joblib.cpu_count(only_physical_cores=True))
    return min(int(stated), int(joblib.cpu_count())) if stated.isdecimal() and int(stated) else physical


@dataclass(frozen=True)
class Needs:
    """What each of a set of tasks needs."""

    data_bytes: int = 0
    uses_torch: bool = False
    can_use_gpu: bool = False

    @cached_property
    def most_processes(self) -> int:
        """On this machine, the driver included. One GPU is kept busy by one task."""
        if self.can_use_gpu and importlib.import_module("torch").cuda.is_available():
            return 1
        most = _MOST_LIGHT_PROCESSES if self._is_light else _MOST_HEAVY_PROCESSES
        return min(cores(), most, 1 + _MOST_COPIED_BYTES // max(self.data_bytes, 1))

    @property
    def _is_light(self) -> bool:
        return not self.uses_torch and self.data_bytes <= _SMALL_BYTES

    def threads(self, tasks: int) -> list[int]:
        """For each task. The first has every core, as it would by itself; so have those that would not fill a round."""
        if self._is_light:
            return [1] * tasks
        choices = range(1, max(1, min(self.most_processes, tasks - 1)) + 1)
        abreast = max(choices, key=lambda count: (cores() // count * count, count))
        alone = 1 + (tasks - 1) % abreast
        return [cores() if task < alone else cores() // abreast for task in range(tasks)]


def load_libraries(needs: Needs) -> None:
    """Only a library that is loaded can be given an exact number of threads."""
    for name in ["scipy.linalg", *["torch"] * needs.uses_torch]:
        importlib.import_module(name)


@contextmanager
def in_task(threads: int) -> Iterator[None]:
    from threadpoolctl import threadpool_limits

    torch = sys.modules.get("torch")
    torch_threads = torch.get_num_threads() if torch else 0
    variables = {name: os.environ[name] for name in _THREAD_VARIABLES if name in os.environ}
    token = is_in_task.set(True)
    try:
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(threads)))  # For what the task has yet to load.
        with threadpool_limits(threads):
            if torch:
                torch.set_num_threads(threads)
            yield
    finally:
        if torch:
            torch.set_num_threads(torch_threads)
        for name in _THREAD_VARIABLES:
            del os.environ[name]
        os.environ.update(variables)
        is_in_task.reset(token)
