sources:
  - name: raw
    description: What `oncomart build` read from the study's files, after the expectations passed.
    config:
      meta:
        external_location: "read_parquet('.oncomart/raw/{name}.parquet')"
    tables:
      - {name: patients, description: One row a patient.}
      - {name: outcomes, description: One row a patient and part of an endpoint.}
      - {name: covariates, description: One row a patient and covariate.}
      - {name: images, description: One row an image.}
      - {name: measurements, description: One row a measured column of the cell tables.}
      - {name: patient_values, description: One row a patient and imported feature or score.}
      - {name: scans, description: One row a scan that is used.}
      - {name: lung_nodes, description: One row a scan and node of its lung graph.}
      - {name: lung_edges, description: One row a scan and edge of its lung graph.}
      - {name: unused_columns, description: One row a column of a feature table that was passed over.}
      - {name: left_out, description: One row a patient or sample that was passed over as it was read.}
      - {name: checks, description: One row an expectation that was checked.}
      - name: cells
        description: One row a cell, in one file for each cell table.
        config:
          meta:
            external_location: "read_parquet('.oncomart/raw/cells/[0-9a-z]*.parquet', union_by_name = true)"
