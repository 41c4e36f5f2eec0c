from warehouse.statistics.batch_effects import batch_features


def model(dbt, session):
    return batch_features(dbt.ref("int_batch_values").df())
