from warehouse.statistics.mutations import mutation_associations


def model(dbt, session):
    statuses = dbt.ref("mutation_status").df()
    return mutation_associations(statuses, dbt.ref("patient_features").filter(str(len(statuses) > 0)).df())
