"""Bytes on disk in a file that has no name, so that the system removes it however its users end."""

import mmap
import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from pickle import PickleBuffer
from typing import Any, BinaryIO, Self

_BY_REFERENCE = ContextVar("by_reference", default=False)


class ScratchFile:
    """Written once, then read at random. Its pickle carries its bytes, except under `by_reference`."""

    def __init__(self, file: BinaryIO, folder: Path | None) -> None:
        self._file, self.folder = file, folder
        weakref.finalize(self, file.close)

    @classmethod
    def create(cls, folder: Path | None = None) -> Self:
        """On the disk of `folder`, or with none, that of the system's temporary files."""
        return cls(tempfile.TemporaryFile(dir=folder), folder)

    def append(self, values: Any) -> slice:
        """Writes a contiguous buffer, and returns where."""
        start = self._file.tell()
        return slice(start, start + self._file.write(values))

    def mapped(self, wanted: Iterable[tuple[int, int]] = ()) -> mmap.mmap:
        """Close it soon: until then, each page that was read counts as this process's memory.

        The disk is asked for the `wanted` starts and stops all at once, and is not left to guess by reading ahead.
        """
        self._file.flush()
        mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        for start, stop in wanted if hasattr(mapped, "madvise") else ():
            page = start - start % mmap.PAGESIZE
            mapped.madvise(mmap.MADV_WILLNEED, page, stop - page)
        return mapped

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        path = Path(f"/proc/{os.getpid()}/fd/{self._file.fileno()}")
        if _BY_REFERENCE.get() and path.exists():
            self._file.flush()
            return _reopen, (path, path.stat().st_ino, self.folder)
        return _copy, (PickleBuffer(self.mapped()) if protocol >= 5 else self.mapped()[:],)


@contextmanager
def by_reference() -> Iterator[None]:
    """Pickles made meanwhile share the files themselves. They load on this machine, while the originals live."""
    token = _BY_REFERENCE.set(True)
    try:
        yield
    finally:
        _BY_REFERENCE.reset(token)


def _reopen(path: Path, inode: int, folder: Path | None) -> ScratchFile:
    # A closed file's number is given to the next that is opened.
    if path.stat().st_ino != inode:
        raise FileNotFoundError("A shared temporary file was closed before its pickle was loaded.")
    return ScratchFile(path.open("rb"), folder)


def _copy(content: Any) -> ScratchFile:
    scratch = ScratchFile.create()
    scratch.append(content)
    return scratch
