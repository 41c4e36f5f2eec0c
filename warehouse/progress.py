"""Progress bars, shown only on a terminal."""

from collections.abc import Collection, Iterator
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Collection[T], description: str) -> Iterator[T]:
    return iter(tqdm(items, desc=description, disable=None, leave=False, delay=0.5))
