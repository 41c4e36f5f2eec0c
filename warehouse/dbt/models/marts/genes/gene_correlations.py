from warehouse.expression_marts import expression_levels
from warehouse.marts import setting
from warehouse.statistics.expression import gene_correlations


def model(dbt, session):
    settings = dbt.ref("settings")
    expression = expression_levels(dbt.source("raw", "expression"), dbt.source("raw", "genes"))
    features = dbt.ref("int_chosen_features").df()
    return gene_correlations(features, expression, setting(settings, "top_genes"), setting(settings, "min_rho"))
