"""Compare names and values as a person would."""

import re
import unicodedata
from fnmatch import fnmatchcase
from functools import lru_cache

# Thousands of files may have the same header.
_remembered = lru_cache(maxsize=4096)


@_remembered
def fold(text: str) -> str:
    """Without differences of letter case, spacing or Unicode form (such as the two mu signs)."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@_remembered
def skeleton(text: str) -> str:
    """Only the letters and digits, which survive R's and other tools' rewriting of a header."""
    return re.sub(r"[\W_]+", "", fold(text).replace("μ", "u").replace("um2", "um"))


def words(text: str) -> list[str]:
    """The lower-case words of a header: `patientImage_id` gives patient, image, id."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)))


@_remembered
def spaced(header: str) -> str:
    """With single spaces for colons and brackets, and for the dots and underscores that R and Python put in."""
    return " ".join(re.sub(r"[:._()\[\],]", " ", unicodedata.normalize("NFKC", header)).split())


@_remembered
def compact(name: str) -> str:
    """The form in which features are compared: `PD-L1` is `PDL1`, but `CD8-` is not `CD8+`."""
    return re.sub(r"(?<=[^\W\d_])[-_ .](?=[^\W_])", "", fold(name))


def matches_pattern(name: str, pattern: str) -> bool:
    """Only * and ? are special: brackets are common in headers."""
    return fnmatchcase(fold(name), fold(pattern).replace("[", "[[]"))


def status_form(text: str) -> str:
    """The form in which listed values are compared: `1.0` is `1`, and `Dead` is `dead`."""
    whole, _, fraction = fold(text).replace(",", ".").partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else fold(text)
