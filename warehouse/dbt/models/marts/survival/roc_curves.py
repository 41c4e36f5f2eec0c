from warehouse.statistics.classification import roc_curves


def model(dbt, session):
    return roc_curves(dbt.ref("int_classified").df())
