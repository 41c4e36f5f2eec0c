"""Write files so that a crash leaves the old version or the new one, and name content by its hash."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder. It becomes `target` if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.partial")
    old = partial.with_suffix(".old")
    remove(partial)
    remove(old)
    try:
        yield partial
        for path in [partial, *partial.rglob("*")] if partial.is_dir() else [partial]:
            if path.is_file():
                sync(path)
        if partial.is_dir() and target.exists():
            target.replace(old)  # Deleting it in place could be cut short, and leave half a folder.
        partial.replace(target)
    finally:
        remove(partial)
        remove(old)


def sync(path: Path) -> None:
    """Put a file's content on the disk, so that a power cut after a rename cannot leave it empty."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_json(path: Path, value: Any, indent: int | None = 1) -> None:
    """With no `indent` it is several times faster."""
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=indent), encoding="utf-8")


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file that we wrote, or an empty one if we have not yet."""
    return json.loads(path.read_bytes()) if path.exists() else {}


def digest(value: Any) -> str:
    """A hash of JSON-like values that is the same on every machine."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]
