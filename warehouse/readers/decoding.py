"""Bytes to text."""

import codecs
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from warehouse.errors import StudyError


class Decoded(NamedTuple):
    text: str
    encoding: str


def decode(data: bytes, encoding: str | None = None) -> Decoded:
    """Decode as `encoding`; left out, by the byte-order mark, as UTF-8 or as Windows-1252."""
    if encoding:
        try:
            return Decoded(codecs.decode(data, encoding, "replace").removeprefix("\ufeff"), encoding)
        except LookupError:
            raise StudyError(f"study.yml: there is no encoding {encoding!r}. Try utf-8 or cp1252.") from None
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "cp1252"])
    return Decoded(decoded.unicode_markup or "", decoded.original_encoding or "utf-8")
