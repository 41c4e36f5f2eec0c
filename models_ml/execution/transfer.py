"""Carry files between the driver and a worker, a piece at a time, as a slide does not fit in a message."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PIECE_BYTES = 16 * 2**20
_PREFIX = "oncomart-task-"

Files = Path | Sequence[Path] | None
"""A file, a whole folder, or several of them."""


def common_folder(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([path.parent for path in paths]))


def names_under(root: Path, paths: Sequence[Path]) -> list[str]:
    """Of these files and folders, and of all that the folders hold. A folder's name ends in a slash."""
    found = [each for path in paths for each in [path, *sorted(path.rglob("*"))]]
    return [each.relative_to(root).as_posix() + "/" * each.is_dir() for each in found if each != root]


def read_piece(root: Path, name: str, start: int) -> bytes:
    with (root / name).open("rb") as file:
        file.seek(start)
        return file.read(PIECE_BYTES)


def fetch(names: Sequence[str], read: Callable[[str, int], bytes], root: Path) -> None:
    for name in names:
        target = root / name
        (target if name.endswith("/") else target.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            with target.open("wb") as file:
                while file.write(read(name, file.tell())) == PIECE_BYTES:
                    pass


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder for patients' data. It is locked while in use, so that it can be told from one left behind."""
    clear_abandoned()
    folder = Path(tempfile.gettempdir()) / f"{_PREFIX}{uuid.uuid4().hex}"
    try:
        with FileLock(f"{folder}.lock", thread_local=False):
            folder.mkdir(0o700)
            yield folder
    finally:
        _remove(folder)


def clear_abandoned() -> None:
    """The folders of processes that were killed."""
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*[!k]"):
        with suppress(OSError):  # In use, or another user's.
            with FileLock(f"{folder}.lock", timeout=0):
                pass
            _remove(folder)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.lock").unlink(missing_ok=True)
