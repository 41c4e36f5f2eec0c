"""The error that a user can mend, and help with wording it."""

import difflib
from collections.abc import Iterable


class StudyError(Exception):
    """A problem with a study's files or settings. Its text is all that the user is shown."""


def listing(values: Iterable[object], most: int = 6) -> str:
    """`'a', 'b' and 3 more`."""
    shown = [repr(str(value)) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(typed.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"The choices are {listing(by_folded.values(), most=25)}."
