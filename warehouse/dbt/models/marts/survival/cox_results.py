from warehouse.statistics.cox_analyses import cox_results


def model(dbt, session):
    return cox_results(dbt.ref("evaluated_patients").df())
