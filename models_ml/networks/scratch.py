"""Bytes on disk in a file that has no name, so that the system removes it however its users end."""

import mmap
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from pickle import PickleBuffer
from typing import Any


class ScratchFile:
    """Written once, then read at random. A pickle carries its bytes, which become a new file where it is loaded."""

    def __init__(self, folder: Path | None = None) -> None:
        """On the disk of `folder`, or with none, that of the system's temporary files."""
        self.folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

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
        return _copy, (PickleBuffer(self.mapped()) if protocol >= 5 else self.mapped()[:],)


def _copy(content: Any) -> ScratchFile:
    scratch = ScratchFile()
    scratch.append(content)
    return scratch
