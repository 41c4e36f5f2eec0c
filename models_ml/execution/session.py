"""A worker's side. It and the driver take turns: the driver's message is an order, or the answer to a question."""

import importlib
import os
import pickle
import shutil
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from models_ml.execution import transfer
from models_ml.execution.packing import unpack
from models_ml.execution.resources import Needs, in_task, load_libraries
from warehouse.errors import StudyError
from warehouse.storage import remove

_PATIENCE_SECONDS = 0.25


@dataclass(frozen=True)
class Input:
    """Files under one of the driver's folders. `given` names those that the task is handed."""

    root: str
    names: Sequence[str]
    given: str | Sequence[str]


class Session:
    """Orders are carried out in a thread, so that the driver can stop a worker in the middle of one."""

    def __init__(self) -> None:
        self._inbox: SimpleQueue[bytes] = SimpleQueue()
        self._outbox: SimpleQueue[bytes] = SimpleQueue()
        self._cleanup = ExitStack()
        self._scratch = self._cleanup.enter_context(transfer.scratch_folder())
        self._output = self._scratch / "task" / "output"
        self._shared: dict[str, Any] = {}
        threading.Thread(target=self._serve, daemon=True).start()

    def exchange(self, message: bytes) -> bytes:
        """Either may be empty: the driver is only waiting, or the worker has nothing to say yet."""
        if message:
            self._inbox.put(message)
        try:
            return self._outbox.get(timeout=_PATIENCE_SECONDS)
        except Empty:
            return b""

    def close(self) -> None:
        self._cleanup.close()

    def prepare(self, shared: Input, needs: Needs, modules: Sequence[str]) -> None:
        load_libraries(needs)
        for name in modules:
            importlib.import_module(name)
        self._shared = unpack(folder := self._fetch(shared, self._scratch))
        shutil.rmtree(folder, ignore_errors=True)

    def run(
        self,
        work: Callable[..., Any],
        threads: int,
        inputs: Mapping[str, Input | None],
        hooks: Sequence[str],
        has_folder: bool,
    ) -> tuple[Any, list[str]]:
        """The result, and the names of the files that it wrote."""
        remove(self._output.parent)
        self._output.mkdir(parents=True)
        places = {name: self._output.with_name(f"input_{name}") for name in inputs}
        files = {name: each and self._fetch(each, places[name]) for name, each in inputs.items()}
        questions = {name: partial(self._ask, name) for name in hooks}
        try:
            with in_task(threads):
                result = work(*[self._output] * has_folder, **self._shared, **files, **questions)
        except StudyError as error:
            message = str(error)
            for name in sorted(inputs, key=len, reverse=True):  # The user knows a file by its own path.
                message = message.replace(str(places[name]), each.root) if (each := inputs[name]) else message
            raise StudyError(message) from None
        return result, transfer.names_under(self._output, [self._output])

    def read(self, name: str, start: int) -> bytes:
        return transfer.read_piece(self._output, name, start)

    def _fetch(self, files: Input, folder: Path) -> Any:
        transfer.fetch(files.names, partial(self._ask, "read", files.root), folder)
        return folder / files.given if isinstance(files.given, str) else [folder / name for name in files.given]

    def _ask(self, hook: str, *arguments: Any) -> Any:
        self._outbox.put(pickle.dumps(("question", (hook, arguments))))
        return pickle.loads(self._inbox.get())

    def _serve(self) -> None:
        while True:
            try:
                order, arguments = pickle.loads(self._inbox.get())
                self._outbox.put(pickle.dumps(("result", getattr(self, order)(*arguments))))
            except BaseException as error:
                self._outbox.put(pickle.dumps(("error", _portable(error))))


def _portable(error: BaseException) -> BaseException:
    """A plugin's own class of error is unknown to the driver's pickle."""
    if isinstance(error, StudyError):
        return StudyError(str(error))
    copy: BaseException = RuntimeError(repr(error))
    if type(error).__module__ == "builtins":
        with suppress(Exception):
            copy = pickle.loads(pickle.dumps(error))
    copy.add_note(f"In a worker:\n{''.join(traceback.format_exception(error))}")
    return copy


def serve_pipes() -> None:
    """As a local process. The driver's end of the pipe closes however it ends, and so ends this process."""
    orders, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a plugin prints must not get among the messages.
    session = Session()
    try:
        while True:
            pickle.dump(session.exchange(pickle.load(orders)), replies)
            replies.flush()
    finally:
        session.close()
        os._exit(0)
