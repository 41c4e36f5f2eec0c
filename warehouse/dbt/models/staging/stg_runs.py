from warehouse.run_files import read_runs
from warehouse.study import Study


def model(dbt, session):
    dbt.config(tags=["run_files"])
    dbt.ref("settings")
    return read_runs(Study.of(session))
