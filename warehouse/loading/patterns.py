"""The files that a path or pattern of study.yml names."""

import glob
import os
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
    patterns = [escaped, *[f"{escaped}/**"] * is_deep]
    found = {label for each in patterns for label in glob.glob(each, root_dir=root, recursive=True)}  # noqa: PTH207
    ours, skipped_names = tuple(f"{root / folder}{os.sep}" for folder in _OURS), {path.name for path in skipped}

    def is_skipped(path: Path) -> bool:
        return (path.name in skipped_names or path.is_symlink()) and path.resolve() in skipped

    labels = [
        label
        for label in sorted(found)
        if (path := root / label).is_file()
        and not label.endswith("/")  # As `**` spells a file that the pattern before it names.
        and not path.name.startswith("~$")  # Excel's lock file for an open workbook.
        and path.name.lower() not in _NEVER_TABLES
        and not str(path).startswith(ours)
        and (label == pattern or not is_skipped(path))
    ]
    if not labels:
        raise StudyError(f"No file matches {pattern!r}. Paths are absolute, or relative to {root}.")
    return labels
