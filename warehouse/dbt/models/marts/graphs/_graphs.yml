models:
  - name: images
    description: One row an image that has cells and a patient in the clinical table.
    data_tests:
      - grain: {arguments: {columns: [image_id]}}
    columns:
      - {name: image_id, description: "Its name, with the patient or file in front if that is needed to be unique."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: batch, description: "Its slide or staining run, or else its patient's."}
      - {name: source_file, description: "The file that it was read from."}
      - {name: microns_per_unit, description: "What the file's coordinates were multiplied by."}
      - {name: cell_count, description: "Its cells."}
      - {name: tile_count, description: "Its tiles."}
      - {name: radius_um, description: "The radius of its edges."}
      - {name: key_offset, description: "Added to a cell's row to give its key."}
      - {name: cells_key, description: "Internal."}
      - {name: tiles_key, description: "Internal."}
      - {name: edges_key, description: "Internal."}

  - name: cells
    description: One row a cell.
    data_tests:
      - grain: {arguments: {columns: [cell_key]}}
    columns:
      - {name: cell_key, description: "Unique in the warehouse. It can change when cell files do."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: image_id, description: "Its image."}
      - {name: x_um, description: "The centre of the cell."}
      - {name: y_um, description: "The centre of the cell."}
      - {name: tile_id, description: "Its tile, unique in the study."}
      - {name: tile_number, description: "Its tile within the image, from 1."}
      - {name: source_row, description: "Its row in the source file."}

  - name: cell_features
    description: >-
      One row a cell, with one column a feature. A category gives a 0/1 column `name=level` for each level.
    data_tests:
      - holds:
          name: features_have_keys
          arguments:
            condition: cell_key is not null
    columns:
      - {name: cell_key, description: "The cell."}

  - name: cell_edges
    description: One row a pair of cells of one image within the radius.
    data_tests:
      - holds:
          name: weights_are_finite
          arguments:
            condition: src < dst and weight >= 1 and isfinite(weight)
    columns:
      - {name: src, description: "The lower cell key."}
      - {name: dst, description: "The higher cell key."}
      - {name: distance_um, description: "Between their centres."}
      - {name: weight, description: "The radius over the distance, which is floored at 0.5 µm."}

  - name: image_features
    description: One row an image and cell feature.
    data_tests:
      - grain: {arguments: {columns: [image_id, feature]}}
    columns:
      - {name: image_id, description: "The image."}
      - {name: patient_id, description: "Its patient."}
      - {name: feature, description: "A column of cell_features."}
      - {name: marker, description: "The marker that it measures, if the format says."}
      - {name: cells, description: "Cells that have a value."}
      - {name: value, description: "Their mean."}
