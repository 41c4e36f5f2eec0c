"""Give a study its table of immune fractions, unless it has that of these files and settings already."""

from pathlib import Path

from warehouse.config.tables import IMMUNE, extracted_table
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.project import code_digest
from warehouse.storage import digest, file_digest, read_json, replacing, write_json
from warehouse.study import Study


def extract_fractions(study: Study) -> None:
    source = study.config.expression
    if not source or not source.signature:
        return
    settings, reference = source.signature, source.signature.quantile_reference
    target, record = study.root / extracted_table(IMMUNE), study.internal / "extracted" / "immune.json"
    with study.lock():
        inventory = Inventory(study)  # Refuses a file that is missing.
        inventory.remember_digests()
        contents = [inventory.content(file.path) for file in (source, settings, reference) if file]
        if reference and contents[-1] == contents[0]:
            raise StudyError(
                "The `quantile_reference` is the study's own expression, so held-out patients would change the "
                "fractions of those that are trained on. Name other samples, or use `quantile_normalise: true`."
            )
        key = digest(
            [
                contents,
                source.model_dump(include={"sheet", "encoding", "decimal", "scale", "signature"}),
                [code_digest(), *map(file_digest, sorted(Path(__file__).parent.glob("*.py")))],
            ]
        )
        if target.exists() and read_json(record) == {"inputs": key, "table": file_digest(target)}:
            return

        from models_ml.extractors.immune.fractions import fraction_table

        table = fraction_table(study.root, source, settings)
        with replacing(target) as partial:
            table.to_parquet(partial, index=False)
        write_json(record, {"inputs": key, "table": file_digest(target)})
