models:
  - name: int_derived_stages
    description: >-
      One row a patient whose T, N and M are in the stage tables, with as much of the group as they fix.
    data_tests:
      - grain: {arguments: {columns: [patient_id]}}

  - name: int_images
    description: One row an image with cells, with the keys by which the models below are incremental.
    data_tests:
      - grain: {arguments: {columns: [cells_key]}}

  - name: int_patient_batches
    description: One row a patient whose images have a batch, with the one that holds most of their cells.
    data_tests:
      - grain: {arguments: {columns: [patient_id]}}

  - name: int_cells
    description: One row a cell with coordinates, in microns, with its measurements under safe column names.
    data_tests:
      - holds:
          name: cells_have_places
          arguments:
            condition: isfinite(x_um + y_um)

  - name: int_tiles
    description: One row a cell, with the number of its tile in its image.
    data_tests:
      - holds:
          name: tiles_are_not_too_large
          arguments:
            condition: count(*) <= (select tile_cells from staging.settings)
            per: tiles_key, tile_number

  - name: int_edges
    description: One row a pair of cells of one image within the radius.
    data_tests:
      - holds:
          name: pairs_are_ordered
          arguments:
            condition: src_row < dst_row

  - name: int_features
    description: One row a column of cell_features, which is a measurement or one level of a category.
    data_tests:
      - grain: {arguments: {columns: [lower(feature)]}}

  - name: int_patient_values
    description: One row an imported feature or score, and patient of the clinical table.
    data_tests:
      - grain: {arguments: {columns: [kind, name, patient_id, feature]}}

  - name: int_fingerprints
    description: One row an input that a model can depend on, with a hash of its content.
    data_tests:
      - grain: {arguments: {columns: [input]}}

  - name: int_votes
    description: One row a run, repeat and patient, with the votes of their tiles.
    data_tests:
      - grain: {arguments: {columns: [run_id, repeat, patient_id]}}
