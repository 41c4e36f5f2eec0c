"""Run a set of independent tasks. Each worker is attended by a thread of the driver."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from models_ml.execution.cluster import Actor, Cluster
from models_ml.execution.packing import pack
from models_ml.execution.placement import chosen_cluster
from models_ml.execution.resources import Needs, cores, is_in_task, load_libraries
from models_ml.execution.transfer import scratch_folder
from models_ml.execution.workers import Cancelled, Channel, OtherProcess, OwnProcess, Subprocess, Worker, WorkerLost

log = logging.getLogger("oncomart")

ATTEMPTS = 3
SHORT_SECONDS = 2.0
"""Work that is over within this time starts no process."""
_QUIET_SECONDS = 60
# Slow to load, and loaded only in the middle of a task. A worker that has them is as quick as the driver.
_LATE_IMPORTS = ("torch._dynamo", "numba", "sklearn")


@dataclass(frozen=True)
class Task:
    label: str
    drive: Callable[[Worker], None]
    """Runs in the driver, perhaps beside others: hands the work to the worker, and stores what comes back. It is
    called again if the worker is lost."""
    threads: int = 1


def run_tasks(tasks: Sequence[Task], needs: Needs, shared: Mapping[str, Any] = {}) -> None:
    """`shared` goes to each worker once. An error is that of the first task to have one, as if they ran in order."""
    if not tasks:
        return
    cluster = None if is_in_task.get() else chosen_cluster.get()
    batch = _Batch(tasks, needs, shared)
    try:
        batch.run_on(cluster) if cluster else batch.run_here()
    finally:
        batch.stop()
    if batch.errors:
        raise batch.errors[min(batch.errors)]


class _Batch:
    def __init__(self, tasks: Sequence[Task], needs: Needs, shared: Mapping[str, Any]) -> None:
        self._tasks, self._needs, self._shared = tasks, needs, shared
        self._waiting = list(range(len(tasks)))
        self.errors: dict[int, BaseException] = {}
        self._lock, self._packing = threading.Lock(), threading.Lock()
        self._stopped = threading.Event()
        self._lanes: list[threading.Thread] = []
        self._channels: list[Channel] = []
        self._cleanup = ExitStack()
        self._packed: Path | None = None
        self._modules: list[str] = []

    def run_here(self) -> None:
        """This process works all along. Others join it if the work lasts and leaves cores idle."""
        load_libraries(self._needs)
        worker, timer = OwnProcess(self._shared), None
        most = 1 if is_in_task.get() else self._needs.most_processes
        loaded = set(sys.modules)
        try:
            while (number := self._take()) is not None:
                threads = self._tasks[number].threads
                if timer is None and min(most, cores() // threads) > 1 and self._waiting:
                    start = (time.monotonic(), time.process_time())
                    timer = threading.Timer(SHORT_SECONDS, self._recruit, [threads, most, start, loaded])
                    timer.start()
                with suppress(Cancelled):
                    self._drive(number, worker)
        finally:
            if timer:
                timer.cancel()
                timer.join()
        self._join()

    def _recruit(self, threads: int, most: int, start: tuple[float, float], loaded: set[str]) -> None:
        # A plugin may use the GPU without saying so. torch may also be halfway through its import.
        if getattr(sys.modules.get("torch.cuda"), "is_initialized", bool)():
            return
        # A lasso or a slide has threads of its own.
        busy = round((time.process_time() - start[1]) / (time.monotonic() - start[0]))
        self._modules = [name for name in _LATE_IMPORTS if name in sys.modules and name not in loaded]
        for _ in range(min(most - 1, cores() // max(threads, busy) - 1, len(self._waiting))):
            self._add_lane(threads, partial(Subprocess, threads), is_needed=False)

    def run_on(self, cluster: Cluster) -> None:
        counts = [task.threads for task in self._tasks]
        shares = {threads: cluster.share(threads, self._needs) for threads in counts}
        for threads, (request, room) in shares.items():
            for _ in range(min(room, counts.count(threads))):
                self._add_lane(threads, partial(Actor, request), is_needed=True)
        self._lanes[0].join(_QUIET_SECONDS)
        if len(self._waiting) == len(self._tasks) and not self.errors:
            log.info("Waiting for room on the Ray cluster.")
        self._join()

    def stop(self) -> None:
        self._stopped.set()
        try:
            for channel in list(self._channels):
                channel.close()
            self._join()
        finally:
            self._cleanup.close()

    def _add_lane(self, threads: int, open_channel: Callable[[], Channel], *, is_needed: bool) -> None:
        lane = threading.Thread(target=self._attend, args=[threads, open_channel, is_needed], daemon=True)
        lane.start()
        self._lanes.append(lane)

    def _join(self) -> None:
        for lane in self._lanes:
            lane.join()

    def _attend(self, threads: int, open_channel: Callable[[], Channel], is_needed: bool) -> None:
        """Takes tasks with this many threads once its worker is ready. If the worker is lost, it starts another."""
        number, losses = None, 0

        def check() -> None:
            upcoming = number if number is not None else self._next(threads)
            if upcoming is None:
                raise Cancelled
            self._check(upcoming)

        while True:
            try:
                check()
                with closing(open_channel()) as channel:
                    self._channels.append(channel)
                    worker = OtherProcess(channel)
                    worker.check = check
                    worker.prepare(self._shared_folder(), self._needs, self._modules)
                    while (number := self._take(threads) if number is None else number) is not None:
                        self._drive(number, worker)
                        if number in self.errors:
                            return
                        number, losses = None, 0
                    return
            except Cancelled:
                return
            except WorkerLost:
                losses += 1
                what = "it started" if number is None else f"it worked on {self._tasks[number].label}"
                if self._stopped.is_set():
                    return
                if losses < ATTEMPTS:
                    log.info("A worker was lost while %s. Another takes over.", what)
                    continue
                fault: BaseException = ChildProcessError(
                    f"A worker died {ATTEMPTS} times while {what}, perhaps for want of memory"
                )
            except BaseException as error:
                fault = error
            if number is None and not is_needed:
                log.info("Going on with one process fewer: %s", fault)
            else:
                self.errors[-1 if number is None else number] = fault
            return

    def _drive(self, number: int, worker: Worker) -> None:
        task = self._tasks[number]
        worker.threads, worker.check = task.threads, partial(self._check, number)
        try:
            task.drive(worker)
        except Exception as error:
            self.errors[number] = error

    def _is_wanted(self, number: int) -> bool:
        return not self._stopped.is_set() and all(number < failed for failed in list(self.errors))

    def _check(self, number: int) -> None:
        if not self._is_wanted(number):
            raise Cancelled

    def _next(self, threads: int | None) -> int | None:
        return next((each for each in list(self._waiting) if threads in (None, self._tasks[each].threads)), None)

    def _take(self, threads: int | None = None) -> int | None:
        with self._lock:
            number = self._next(threads)
            if number is None or not self._is_wanted(number):
                return None
            self._waiting.remove(number)
            return number

    def _shared_folder(self) -> Path:
        with self._packing:
            if not self._packed:
                folder = self._cleanup.enter_context(scratch_folder())
                pack(dict(self._shared), folder)
                self._packed = folder
            return self._packed
