import pyarrow as pa

from warehouse.loading.inventory import require_loaded
from warehouse.study import Study


def model(dbt, session):
    study = Study.of(session)
    require_loaded(study)
    config = study.config
    values = config.graphs.model_dump() | config.validation.model_dump(exclude={"test_patients"})
    values["radius_um"] = float(values["radius_um"])
    values["schemes"] = [
        {"scheme": scheme, "lower_months": float(lower), "upper_months": float(upper)}
        for scheme, (lower, upper) in config.labels
    ]
    return pa.Table.from_pylist([values])
