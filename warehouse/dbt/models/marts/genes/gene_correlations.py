import pandas as pd

from warehouse.marts import setting
from warehouse.statistics.expression import gene_correlations


def model(dbt, session):
    settings = dbt.ref("settings")
    patients = dbt.source("raw", "expression").df()
    genes = dbt.source("raw", "genes").order("position").df()["gene"]
    levels = [pd.Series(each, dtype=float).to_numpy() for each in patients["levels"]]
    expression = pd.DataFrame(levels, patients["patient_id"], genes)
    features = dbt.ref("int_chosen_features").df()
    return gene_correlations(features, expression, setting(settings, "top_genes"), setting(settings, "min_rho"))
