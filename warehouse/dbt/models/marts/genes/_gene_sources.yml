sources:
  - name: raw
    description: What `oncomart build` read from the study's files of genes.
    config:
      meta:
        external_location: "read_parquet('.oncomart/raw/{name}.parquet')"
    tables:
      - {name: mutations, description: "One row a sequenced patient, and one for each gene that is not wild type."}
      - {name: expression, description: "One row a patient, with a level for each of `genes`."}
      - {name: genes, description: One row a gene whose expression was measured.}
      - {name: gene_sets, description: One row a gene set.}
      - {name: immune_fits, description: One row a sample whose immune fractions came with measures of fit.}
