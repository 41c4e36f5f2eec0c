from warehouse.statistics.kaplan_meier import km_curves


def model(dbt, session):
    return km_curves(dbt.ref("evaluated_patients").df())
