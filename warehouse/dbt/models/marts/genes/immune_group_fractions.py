from warehouse.statistics.immune_groups import group_fractions


def model(dbt, session):
    return group_fractions(dbt.ref("immune_groups").df(), dbt.ref("immune_composition").df())
