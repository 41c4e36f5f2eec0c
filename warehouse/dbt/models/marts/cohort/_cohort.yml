models:
  - name: patients
    description: One row a patient.
    data_tests:
      - grain: {arguments: {columns: [patient_id]}}
      - holds:
          name: patients_have_ids
          arguments:
            condition: patient_id is not null
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: cohort, description: "Its name in study.yml."}
      - {name: cohort_role, description: "development or external. A locked test set is an external cohort."}
      - {name: cohort_order, description: "The cohort's place in study.yml."}
      - {name: batch, description: "The clinical table's batch, or else the one with most of their cells."}
      - {name: is_treated, description: "Whether they had the study's treatment."}
      - {name: stage_group, description: "Such as IIIA: as reported, or else derived from T, N and M."}
      - {name: stage_order, description: "A number that sorts stage groups. III comes before IIIA."}
      - {name: tnm2, description: "I-II or III-IV. Stage 0 goes with I-II."}
      - {name: tnm3, description: "The major stage: 0, I, II, III or IV."}
      - {name: tnm6, description: "I, IIA, IIB, IIIA, IIIB, IIIC or IV. Null without the letter."}
      - {name: t_order, description: "T's digit. Tis is 0."}
      - {name: n_order, description: "N's digit."}
      - {name: m_order, description: "M's digit."}
      - name: stage_basis
        description: >-
          What the study uses as stage: `group` if most staged development patients have one, else `tnm`, else
          null.
      - {name: t, description: "Such as 4a. Null for TX."}
      - {name: n, description: "Such as 3b. Null for NX."}
      - {name: m, description: "Such as 1a. Null for MX."}
      - {name: site, description: "The site whose stage table applies."}
      - {name: edition, description: "The AJCC edition."}
      - {name: stage_prefix, description: "p, c or yp, if T was typed with one."}
      - {name: stage_as_typed, description: "The stage columns' own text."}
      - {name: derived_group, description: "The group that T, N and M give."}
      - {name: stage_disagrees, description: "Whether the reported group contradicts the derived one."}

  - name: outcomes
    description: One row a patient and endpoint that has both a time and a status.
    data_tests:
      - grain: {arguments: {columns: [patient_id, endpoint]}}
      - holds:
          name: times_are_not_negative
          arguments:
            condition: time_months >= 0
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: endpoint, description: "Its name in study.yml."}
      - {name: time_months, description: "Time to the event or to censoring. A month is 30.4375 days."}
      - {name: event, description: "True for an event, false if censored."}

  - name: covariates
    description: One row a patient and covariate.
    data_tests:
      - grain: {arguments: {columns: [patient_id, covariate]}}
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: covariate, description: "Its name in study.yml."}
      - {name: value_number, description: "The value of a numeric covariate."}
      - {name: value_text, description: "The value of a categorical one."}
      - {name: level_order, description: "Its place among the levels. The first is the reference."}

  - name: labels
    description: One row a patient, endpoint and scheme.
    data_tests:
      - grain: {arguments: {columns: [patient_id, endpoint, scheme]}}
      - holds:
          name: a_label_or_a_reason
          arguments:
            condition: >-
              (label is null) = (null_reason is not null)
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: endpoint, description: "Its name in study.yml."}
      - {name: scheme, description: "binary, ternary or horizon."}
      - name: label
        description: >-
          short: an event strictly before the lower threshold. long: follow-up strictly beyond the upper.
          medium (ternary only): an event in between. Under horizon, an event at exactly that time is short, and
          follow-up that ends then is long.
      - {name: null_reason, description: "Why there is no label."}
      - {name: lower_months, description: "The lower threshold."}
      - {name: upper_months, description: "The upper threshold."}

  - name: splits
    description: One row a development patient, endpoint, repeat and fold.
    data_tests:
      - grain: {arguments: {columns: [patient_id, endpoint, repeat, fold]}}
      - holds:
          name: each_patient_is_tested_once
          arguments:
            condition: count(*) filter (role = 'test') = 1
            per: patient_id, endpoint, repeat
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: endpoint, description: "Its name in study.yml."}
      - {name: repeat, description: "The repeat of the cross-validation, from 1."}
      - {name: fold, description: "The fold, from 1."}
      - {name: role, description: "train, validation or test."}

  - name: patient_features
    description: >-
      One row a patient, feature set and feature. Holds only what one patient's own data determines.
    data_tests:
      - grain: {arguments: {columns: [patient_id, feature_set, feature]}}
    columns:
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: feature_set, description: "Such as composition, the mean of each cell feature."}
      - {name: feature, description: "The feature's name."}
      - {name: value, description: "Null if it was not measured."}

  - name: exclusions
    description: >-
      One row a patient, image or column that is left out of something, or the excluded cells of one image.
    data_tests:
      - holds:
          name: exclusions_have_reasons
          arguments:
            condition: reason is not null and n > 0
    columns:
      - {name: unit, description: "patient, sample, image, cell or column."}
      - {name: patient_id, description: "The ID in the clinical table, as text."}
      - {name: image_id, description: "The image, for images and cells."}
      - {name: endpoint, description: "The endpoint, if only one is affected."}
      - {name: n, description: "How many units this row counts."}
      - {name: cells, description: "How many cells go with them."}
      - {name: excluded_from, description: "What they take no part in."}
      - {name: reason, description: "Why."}
      - {name: detail, description: "The value or barcode as typed, or the column's name."}

  - name: data_checks
    description: One row an expectation that the loaded files were held to.
    data_tests:
      - holds:
          name: every_check_passed
          arguments:
            condition: rows_failed = 0
    columns:
      - {name: suite, description: "What was checked."}
      - {name: requirement, description: "What has to hold."}
      - {name: rows_checked, description: "Patients or images checked."}
      - {name: rows_failed, description: "Those that failed."}
