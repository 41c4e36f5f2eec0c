from warehouse.expression_marts import refreshed_with_expression
from warehouse.statistics.immune_groups import checkpoint_correlations


def model(dbt, session):
    expression = dbt.source("raw", "expression")
    genes = dbt.source("raw", "genes")
    groups = dbt.ref("immune_groups")
    return refreshed_with_expression(dbt.this, session, groups, (expression, genes), checkpoint_correlations)
