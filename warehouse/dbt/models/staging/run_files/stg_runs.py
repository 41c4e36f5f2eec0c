from warehouse.run_files import read_runs
from warehouse.study import Study


def model(dbt, session):
    dbt.ref("settings")
    return read_runs(Study.of(session))
