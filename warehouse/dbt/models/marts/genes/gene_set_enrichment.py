from warehouse.statistics.expression import gene_set_enrichment


def model(dbt, session):
    return gene_set_enrichment(dbt.ref("gene_correlations").df(), dbt.source("raw", "gene_sets").df())
