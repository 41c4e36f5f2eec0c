"""Compare names and values as a person would."""

import re
import unicodedata


def fold(text: str) -> str:
    """Without differences of letter case, spacing or Unicode form (such as the two mu signs)."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def skeleton(text: str) -> str:
    """Only the letters and digits, which survive R's and other tools' rewriting of a header."""
    return re.sub(r"[\W_]+", "", fold(text).replace("μ", "u").replace("um2", "um"))


def words(text: str) -> list[str]:
    """The lower-case words of a header: `patientImage_id` gives patient, image, id."""
    return re.findall(r"[^\W_]+", fold(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text)))
