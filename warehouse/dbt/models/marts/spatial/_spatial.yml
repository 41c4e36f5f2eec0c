models:
  - name: spatial_channels
    description: One row a column of cell_features, with the part that it plays in the spatial features.
    data_tests:
      - grain: {arguments: {columns: [feature]}}
    columns:
      - {name: feature, description: "The column of cell_features."}
      - {name: kind, description: "type (a category's level), marker (a call or an intensity) or shape."}
      - {name: channel, description: "Its name in spatial features. A marker's columns share one."}
      - {name: marker, description: "What ablation drops it with: its marker, its category or morphology."}
      - {name: channel_number, description: "Null if it is not used."}
      - {name: unused_because, description: "redundant, or past the limit."}
      - {name: level, description: "The level of a category."}
      - {name: stored_as, description: "Its column in the internal tables."}

  - name: spatial_features
    description: One row a patient and feature of the set `spatial`, from that patient's own cells and edges.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature]}}
      - holds:
          name: spatial_features_are_finite
          arguments:
            condition: isfinite(value)
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: feature, description: "Its name in patient_features."}
      - {name: kind, description: "Such as share, contact or variation."}
      - {name: first_channel, description: "The cell type, marker or shape that it is about."}
      - {name: second_channel, description: "The other of a contact, or the cell type in which a shape is measured."}
      - {name: value, description: "Its value."}
