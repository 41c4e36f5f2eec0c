from warehouse.statistics.comparison import model_comparison


def model(dbt, session):
    return model_comparison(dbt.ref("evaluated_patients").df())
