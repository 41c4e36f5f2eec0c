from warehouse.statistics.batch_effects import core_agreement


def model(dbt, session):
    return core_agreement(dbt.ref("int_core_values").df())
