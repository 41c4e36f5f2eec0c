"""Put the pictures by which an extractor's work is checked where users look for them."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from warehouse.storage import digest, remove


def show_pictures(folder: Path, kind: str, pictures: Sequence[tuple[str, Path]]) -> list[Path]:
    """Copies each that exists to `<name>.<kind>.jpg`, and returns those. Others of that kind go."""
    named = [(re.sub(r'[\\/:*?"<>|]', "_", name), path) for name, path in pictures if path.exists()]
    counts = Counter(name.casefold() for name, _ in named)
    targets = {}
    for name, path in named:
        mark = f" {digest(path.parts[-2:])[:8]}" if counts[name.casefold()] > 1 else ""
        targets[folder / f"{name}{mark}.{kind}.jpg"] = path
    for path in set(folder.glob(f"*.{kind}.jpg")) - set(targets):
        remove(path)
    for target, path in targets.items():
        if not target.exists() or target.stat().st_mtime_ns != path.stat().st_mtime_ns:
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target)
    return list(targets)
