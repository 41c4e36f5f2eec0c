"""Give a study its table of immune fractions, unless it has that of these files and settings already."""

from pathlib import Path

import pandas as pd

from models_ml.extractors.tables import update_table
from warehouse.config.tables import IMMUNE
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.project import code_digest
from warehouse.storage import file_digest
from warehouse.study import Study


def extract_fractions(study: Study, inventory: Inventory) -> bool:
    """False if there was nothing to do."""
    source = study.config.expression
    if not source or not source.signature:
        return False
    settings, reference = source.signature, source.signature.quantile_reference
    contents = [inventory.content(file.path) for file in (source, settings, reference) if file]
    if reference and contents[-1] == contents[0]:
        raise StudyError(
            "The `quantile_reference` is the study's own expression, so held-out patients would change the "
            "fractions of those that are trained on. Name other samples, or use `quantile_normalise: true`."
        )
    inputs = [
        contents,
        source.model_dump(include={"sheet", "encoding", "decimal", "scale", "signature"}),
        [code_digest(), *map(file_digest, sorted(Path(__file__).parent.glob("*.py")))],
    ]

    def make() -> pd.DataFrame:
        from models_ml.extractors.immune.fractions import fraction_table

        return fraction_table(study.root, source, settings)

    return update_table(study, IMMUNE, inputs, make)
