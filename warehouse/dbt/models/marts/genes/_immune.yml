models:
  - name: immune_composition
    description: One row a patient and cell type with a value in the feature set `immune`.
    columns:
      - {name: patient_id, description: "As in patients."}
      - &cohort {name: cohort, description: "The patients' cohort. Cohorts are never pooled."}
      - {name: cell_type, description: "The feature's name in patient_features."}
      - {name: fraction, description: "Its share of the signature's cells, or the estimate in a ready-made file."}

  - name: immune_fits
    description: One row a patient whose fractions came with measures of fit. These are never features.
    columns:
      - {name: patient_id, description: "As in patients."}
      - *cohort
      - {name: p_value, description: "The permutation p of the correlation. Null without permutations."}
      - {name: correlation, description: "Pearson's, of the signature genes' levels with the fitted mixture."}
      - {name: rmse, description: "The root mean square difference of the two, both standardised."}
      - {name: signature_genes, description: "Those with a level for this patient. Null for ready-made fractions."}

  - name: immune_groups
    description: One row a current run of `immunoscore` or `radiomic-immunoscore`, and patient that it evaluates.
    data_tests:
      - grain: {arguments: {columns: [run_id, patient_id]}}
    columns:
      - &key {name: evaluation_key, description: "Changes with whatever the rows of this run and cohort depend on."}
      - &run {name: run_id, description: "As in runs."}
      - &model {name: model, description: "As in runs."}
      - &trained {name: trained_on, description: "The run's endpoint."}
      - *cohort
      - {name: patient_id, description: "As in patients."}
      - {name: risk, description: "The held-out score, as in evaluated_patients."}
      - {name: risk_group, description: "`high` or `low`, by the training patients' cut-off."}

  - name: immune_group_fractions
    description: One row a run and cohort of immune_groups, and cell type.
    columns:
      - *run
      - *model
      - *trained
      - *cohort
      - {name: cell_type, description: "As in immune_composition."}
      - &high {name: n_high, description: "Patients of the high group with a value."}
      - &low {name: n_low, description: "Those of the low group."}
      - {name: median_high, description: "The median fraction in the high group."}
      - {name: median_low, description: "That in the low group."}
      - {name: p, description: "Mann-Whitney, two-sided."}
      - {name: q, description: "Benjamini-Hochberg, over the cell types."}
      - {name: r, description: "Pearson's correlation of the fraction with the score."}
      - {name: r_p, description: "Its p, two-sided."}
      - &note {name: note, description: "Why there is no test."}

  - name: checkpoint_correlations
    description: One row a run and cohort of immune_groups that has expression, and gene of `checkpoint_genes`.
    columns:
      - *key
      - *run
      - *model
      - *trained
      - *cohort
      - {name: gene, description: "The gene's symbol."}
      - {name: n, description: "Patients with a score and a level."}
      - {name: r, description: "Pearson's correlation of the score with the log2 level."}
      - {name: r_low, description: "The lower end of Fisher's 95% interval."}
      - {name: r_high, description: "Its upper end."}
      - {name: p, description: "Two-sided."}
      - {name: q, description: "Benjamini-Hochberg, over these genes."}
      - {name: rho, description: "Spearman's correlation."}
      - *note

  - name: differential_expression
    description: >-
      One row a run and cohort of immune_groups that has expression, and gene. Where nothing can be tested, there is
      one row with a note and no gene.
    columns:
      - *key
      - *run
      - *model
      - *trained
      - *cohort
      - {name: gene, description: "As in the expression table."}
      - *high
      - *low
      - {name: log_fold_change, description: "The mean log2 level of the high group minus that of the low."}
      - {name: mean_level, description: "The mean log2 level of both."}
      - {name: t, description: "limma's moderated t."}
      - {name: df, description: "Its degrees of freedom, with the prior's."}
      - {name: p, description: "Two-sided."}
      - {name: q, description: "The adjusted p: Benjamini-Hochberg, over the genes."}
      - {name: change, description: "`up` or `down` in the high group if it passes both thresholds, or else null."}
      - {name: scale, description: "What the file's levels were taken to be."}
      - *note
