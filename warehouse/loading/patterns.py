"""The files that a path or pattern of study.yml names.

Paths are handled as text: pathlib would take seconds over the tens of thousands of files of a cohort's DICOM series.
"""
# ruff: noqa: PTH116, PTH118, PTH119, PTH207

import glob
import os
import stat
from collections.abc import Iterator
from pathlib import Path

from warehouse.errors import StudyError
from warehouse.readers import steinbock_folder

_NEVER_TABLES = ("thumbs.db", "desktop.ini", "study.yml")
_OURS = ("runs", "report", "mlartifacts")


def match_files(root: Path, pattern: str, skipped: set[Path], *, is_deep: bool = False) -> list[str]:
    """The files that a pattern names, spelt like it. Only * and ? are special. `is_deep`: all in its folders too."""
    if not is_deep and (folder := root / Path(pattern).expanduser()).is_dir():
        pattern = f"{pattern.rstrip('/')}/{steinbock_folder.TABLES if steinbock_folder.is_steinbock(folder) else '*'}"
    escaped = str(Path(pattern).expanduser()).replace("[", "[[]")
    ours, base = tuple(os.path.join(root, folder, "") for folder in _OURS), os.fspath(root)
    skipped_inodes = {path.stat().st_ino for path in skipped if path.exists()}
    found: set[str] = set()
    for label in glob.glob(escaped, root_dir=root, recursive=True):
        path = os.path.join(base, label)
        try:
            status = os.stat(path)
        except OSError:  # A broken link, or `file/`, as `**` spells a file that the pattern before it names.
            continue
        if stat.S_ISDIR(status.st_mode) and is_deep:
            found.update(_inside(label, path, ours))
        elif stat.S_ISREG(status.st_mode) and _is_data(os.path.basename(label)) and not path.startswith(ours):
            is_skipped = status.st_ino in skipped_inodes and label != pattern and Path(path).resolve() in skipped
            found.update([] if is_skipped else [label])
    if not found:
        raise StudyError(f"No file matches {pattern!r}. Paths are absolute, or relative to {root}.")
    return sorted(found)


def _inside(label: str, path: str, ours: tuple[str, ...]) -> Iterator[str]:
    """The files at any depth of a folder, less the hidden ones, as with a pattern."""
    for folder, folders, names in os.walk(path, followlinks=True):
        if os.path.join(os.path.normpath(folder), "").startswith(ours):
            folders.clear()
            continue
        folders[:] = [name for name in folders if not name.startswith(".")]
        prefix = os.path.join(label + folder.removeprefix(path), "")
        yield from (prefix + name for name in names if not name.startswith(".") and _is_data(name))


def _is_data(name: str) -> bool:
    return not name.startswith("~$") and name.lower() not in _NEVER_TABLES  # The first is Excel's lock file.
