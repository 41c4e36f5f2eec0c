"""What all of a set's tasks share, as files. A large cohort is in neither side's memory a second time."""

import io
import mmap
import pickle
from pathlib import Path
from typing import Any

_APART_BYTES = 64 * 2**20


def pack(value: Any, folder: Path) -> None:
    apart: list[Path] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if buffer.raw().nbytes < _APART_BYTES:
            return True
        apart.append(folder / f"{len(apart):06}.buffer")
        apart[-1].write_bytes(buffer.raw())
        return False

    with (folder / "value.pickle").open("wb") as file:
        pickle.dump(value, file, 5, buffer_callback=stays_inside)


def unpack(folder: Path) -> Any:
    buffers = []
    for path in sorted(folder.glob("*.buffer")):
        with path.open("rb") as file:
            buffers.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    with (folder / "value.pickle").open("rb") as file:
        return pickle.load(file, buffers=buffers)


def packed_bytes(value: Any) -> int:
    """Of its arrays, tensors and files, none of which is read."""
    sizes = []

    class Measuring(pickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            if type(part).__name__ not in ("ndarray", "Tensor"):
                return None
            sizes.append(part.nbytes)
            return 0

    Measuring(io.BytesIO(), 5, buffer_callback=lambda buffer: sizes.append(buffer.raw().nbytes)).dump(value)
    return sum(sizes)
