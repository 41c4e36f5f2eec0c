import pyarrow as pa

from warehouse.config.genes import ExpressionSource, MutationSource
from warehouse.config.tissue import NUCLEUS_FEATURES
from warehouse.loading.inventory import require_loaded
from warehouse.project import code_digest
from warehouse.readers.cells import stored_as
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
    values |= {"has_cell_tables": bool(config.cell_tables), "has_expression": bool(config.expression)}
    values["nucleus_features"] = NUCLEUS_FEATURES
    values["nucleus_columns"] = ", ".join(map(stored_as, NUCLEUS_FEATURES)) if config.slides else "null"
    values["min_share_mutated"] = (config.mutations or MutationSource.model_construct()).min_share
    expression = config.expression or ExpressionSource.model_construct()
    values |= expression.model_dump(include={"min_share_chosen", "min_rho", "top_genes"})
    evaluation = config.evaluation
    table = pa.Table.from_pylist([values | {"resamples": evaluation.resamples, "code_digest": code_digest()}])
    for name, items, kind in (
        ("horizons_months", sorted(set(evaluation.horizons_months)), pa.float64()),
        ("risk_categories", evaluation.risk_categories, pa.float64()),
        ("treatment_stages", evaluation.treatment_stages, pa.list_(pa.string())),
    ):
        table = table.append_column(name, pa.array([items], pa.list_(kind)))
    return table
