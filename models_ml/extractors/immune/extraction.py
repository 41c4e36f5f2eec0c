"""Give a study its table of immune fractions."""

from warehouse.errors import StudyError
from warehouse.study import Study


def extract_fractions(study: Study) -> None:
    raise StudyError("`signature` is not available yet.")
