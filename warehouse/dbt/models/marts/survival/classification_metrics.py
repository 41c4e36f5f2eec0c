from warehouse.statistics.classification import classification_metrics


def model(dbt, session):
    return classification_metrics(dbt.ref("int_classified").df())
