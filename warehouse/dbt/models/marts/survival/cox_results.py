from warehouse.marts import refreshed
from warehouse.statistics.cox_analyses import cox_results
from warehouse.statistics.evaluations import with_covariates


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    return refreshed(
        dbt.this, session, dbt.ref("evaluated_patients"), lambda rows: cox_results(with_covariates(rows, covariates))
    )
