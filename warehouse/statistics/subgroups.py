"""The hazard ratio of high against low risk within subgroups, and whether it differs between them."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa

from warehouse.statistics.cox import RATIO_COLUMNS, contrast, interaction_p
from warehouse.statistics.evaluations import Row, subgroupings, tabulate
from warehouse.tables import INTEGER, NUMBER, TEXT


def subgroup_effects(patients: pd.DataFrame) -> pa.Table:
    schema = {"row_number": INTEGER, "variable": TEXT, "level": TEXT, "n": INTEGER, "events": INTEGER}
    schema |= dict.fromkeys([*RATIO_COLUMNS, "interaction_p"], NUMBER) | {"note": TEXT}
    return tabulate(
        patients[patients["plugin"] != "stage"],
        lambda group: (row | {"row_number": number} for number, row in enumerate(_effects(group), start=1)),
        schema,
    )


def _effects(patients: pd.DataFrame) -> Iterator[Row]:
    outcomes, is_high = patients[["time_months", "event"]], patients["risk_group"] == "high"
    yield {"variable": "all patients"} | contrast(outcomes, is_high)
    for name, groups in subgroupings(patients).items():
        about = {"variable": name, "interaction_p": interaction_p(outcomes, is_high, groups)}
        for level in groups.cat.categories:
            yield about | {"level": level} | contrast(outcomes[groups == level], is_high[groups == level])
