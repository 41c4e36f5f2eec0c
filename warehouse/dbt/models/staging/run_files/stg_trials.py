from warehouse.run_files import read_records
from warehouse.study import Study


def model(dbt, session):
    dbt.ref("settings")
    return read_records(Study.of(session), "trials")
