"""The driver's side of a worker: this process, or another at the end of a channel."""

import os
import pickle
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from models_ml.execution import transfer
from models_ml.execution.resources import Needs, in_task, is_in_task
from models_ml.execution.session import Input

R = TypeVar("R")
Hooks = Mapping[str, Callable[..., Any]]

_NONE: Mapping[str, Any] = {}


class WorkerLost(BaseException):
    """Its process or its machine has gone. Like an interruption, this is not the fault of the task."""


class Cancelled(BaseException):
    """The task's result is no longer wanted."""


class Channel(Protocol):
    def exchange(self, message: bytes) -> bytes:
        """`Session.exchange`. It returns within moments, empty if need be, or raises WorkerLost."""

    def close(self) -> None:
        """Ends the worker. Any thread may call it, more than once."""


class Worker(ABC):
    threads = 1
    check: Callable[[], None]
    """Raises Cancelled if the present task is."""

    @abstractmethod
    def call(
        self,
        work: Callable[..., R],
        folder: Path | None = None,
        inputs: Mapping[str, transfer.Files] = _NONE,
        hooks: Hooks = _NONE,
    ) -> R:
        """`work([folder,] **shared, **inputs, **hooks)`, as if here.

        `work` and its result must pickle. The files of `inputs` are carried to it, what it writes in `folder` is
        carried back, and the `hooks` that it calls run in the driver.
        """


class OwnProcess(Worker):
    def __init__(self, shared: Mapping[str, Any]) -> None:
        self._shared = shared

    def call(
        self,
        work: Callable[..., R],
        folder: Path | None = None,
        inputs: Mapping[str, transfer.Files] = _NONE,
        hooks: Hooks = _NONE,
    ) -> R:
        def checked(hook: Callable[..., Any], *arguments: Any) -> Any:
            self.check()
            return hook(*arguments)

        own_hooks = {name: partial(checked, hook) for name, hook in hooks.items()}
        with nullcontext() if is_in_task.get() else in_task(self.threads):
            return work(*[folder] if folder else [], **self._shared, **inputs, **own_hooks)


class OtherProcess(Worker):
    def __init__(self, channel: Channel) -> None:
        self.channel = channel

    def prepare(self, shared: Path, needs: Needs, modules: Sequence[str]) -> None:
        self._order("prepare", _input(shared), needs, modules)

    def call(
        self,
        work: Callable[..., R],
        folder: Path | None = None,
        inputs: Mapping[str, transfer.Files] = _NONE,
        hooks: Hooks = _NONE,
    ) -> R:
        files = {name: None if each is None else _input(each) for name, each in inputs.items()}
        result: R
        result, written = self._order("run", work, self.threads, files, list(hooks), bool(folder), hooks=hooks)
        if folder:
            transfer.fetch(written, partial(self._order, "read"), folder)
        return result

    def _order(self, order: str, *arguments: Any, hooks: Hooks = _NONE) -> Any:
        answers: Hooks = {**hooks, "read": lambda root, name, start: transfer.read_piece(Path(root), name, start)}
        message = pickle.dumps((order, arguments))
        while True:
            self.check()
            reply, message = self.channel.exchange(message), b""
            if reply:
                kind, content = pickle.loads(reply)
                if kind == "result":
                    return content
                if kind == "error":
                    raise content
                message = pickle.dumps(answers[content[0]](*content[1]))


def _input(files: Path | Sequence[Path]) -> Input:
    # Links are not followed: a file's name may say what its format is.
    paths = [Path(os.path.abspath(each)) for each in ([files] if isinstance(files, Path) else files)]  # noqa: PTH100
    root = transfer.common_folder(paths) if paths else Path()
    given = [path.relative_to(root).as_posix() for path in paths]
    return Input(str(root), transfer.names_under(root, paths), given[0] if isinstance(files, Path) else given)


class Subprocess:
    """A channel to a new process on this machine. Unlike multiprocessing's, it does not run a user's script again."""

    def __init__(self, threads: int) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(each or "." for each in sys.path)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from models_ml.execution.session import serve_pipes; serve_pipes()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment | {"OMP_NUM_THREADS": str(threads)},
            start_new_session=True,  # Ctrl-C goes to the driver alone, which ends its workers.
        )

    def exchange(self, message: bytes) -> bytes:
        orders, replies = self._process.stdin, self._process.stdout
        assert orders
        assert replies
        try:
            pickle.dump(message, orders)
            orders.flush()
            return bytes(pickle.load(replies))
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise WorkerLost from None

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                pipe.close()
        transfer.clear_abandoned()
