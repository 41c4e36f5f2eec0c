models:
  - name: scans
    description: One row a patient whose scan is used.
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: source_file, description: "The file, or the folder of DICOM files."}
      - {name: tumour_crop, description: "With lung graphs: the study's file of the voxels around the tumour."}
      - {name: lung_key, description: "Internal."}

  - name: lung_nodes
    description: One row a patient and node of their lung graph.
    data_tests:
      - grain: {arguments: {columns: [patient_id, node_number]}}
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: node_number, description: "From 0 to 9, in the same order for everyone."}
      - {name: node, description: "Its name."}
      - {name: kind, description: "`airway`, `lobe` or `tumour`."}
      - {name: x_mm, description: "Its centre in the scan's coordinates, towards the patient's left."}
      - {name: y_mm, description: "Towards the back."}
      - {name: z_mm, description: "Towards the head."}
      - {name: volume_ml, description: "Of a lobe or the tumour."}
      - {name: is_approximate, description: "True for a lobe cut by proportions, or a bronchus whose fork was not seen."}

  - name: lung_node_features
    description: One row a patient and node of their lung graph.
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: node_number, description: "As in `lung_nodes`."}
      - {name: features, description: "The encoder's output, as a list."}

  - name: lung_edges
    description: One row a patient and pair of joined nodes.
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: src, description: "The lower node number."}
      - {name: dst, description: "The higher."}
