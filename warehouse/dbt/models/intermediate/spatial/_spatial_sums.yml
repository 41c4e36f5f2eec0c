models:
  - name: int_spatial_images
    description: One row an image, with a key that changes with its cells, its edges or the study's channels.
    data_tests:
      - grain: {arguments: {columns: [spatial_key]}}

  - name: int_cell_profiles
    description: One row a cell, with its types as bits, its shapes, and how far each measurement exceeds the image's mean.
    data_tests:
      - holds:
          name: cells_have_only_known_types
          arguments:
            condition: (types & known_types) = types

  - name: int_type_sums
    description: One row an image and cell type (0 is any cell), with its cells and the sums of their shapes.
    data_tests:
      - grain: {arguments: {columns: [spatial_key, type_number]}}

  - name: int_type_contacts
    description: One row an image and pair of cell types, with the edges between them and those expected by chance.
    data_tests:
      - grain: {arguments: {columns: [spatial_key, first_number, second_number]}}

  - name: int_type_aggregates
    description: One row an image and minority cell type, with its cells that touch four or more of their own type.
    data_tests:
      - grain: {arguments: {columns: [spatial_key, type_number]}}

  - name: int_bright_contacts
    description: One row an image and pair of measurements, with the products of their excesses along edges.
    data_tests:
      - grain: {arguments: {columns: [spatial_key, first_number, second_number]}}
