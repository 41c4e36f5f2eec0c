from warehouse.run_files import read_outputs
from warehouse.study import Study


def model(dbt, session):
    dbt.ref("settings")
    return read_outputs(Study.of(session), "terms")
