"""The table in which an extractor leaves a feature set."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from warehouse.config.tables import extracted_table
from warehouse.storage import digest, file_digest, read_json, replacing, write_json
from warehouse.study import Study


def update_table(study: Study, feature_set: str, inputs: Any, make: Callable[[], pd.DataFrame]) -> bool:
    """`inputs` are all that decide its content. False if it was made from these, and is as it was written."""
    target = study.root / extracted_table(feature_set)
    record, key = target.with_suffix(".json"), digest(inputs)
    if target.exists() and read_json(record) == {"inputs": key, "table": file_digest(target)}:
        return False
    table = make()
    with replacing(target) as partial:
        table.to_parquet(partial, index=False)
    write_json(record, {"inputs": key, "table": file_digest(target)})
    return True
