models:
  - name: mutation_status
    description: >-
      One row a sequenced patient and gene that is mutated in more than `min_share` of their cohort. A patient who
      was not sequenced, or not for this gene, has no row.
    data_tests:
      - grain: {arguments: {columns: [patient_id, gene]}}
    columns:
      - {name: patient_id, description: "As in patients."}
      - {name: cohort, description: "The patient's cohort."}
      - {name: gene, description: "The gene's symbol."}
      - {name: is_mutated, description: "Whether it has a non-silent mutation."}

  - name: mutation_associations
    description: One row a cohort, feature and gene of mutation_status.
    data_tests:
      - grain: {arguments: {columns: [cohort, feature_set, feature, gene]}}
    columns:
      - {name: cohort, description: "Cohorts are never pooled."}
      - {name: feature_set, description: "As in patient_features."}
      - {name: gene, description: "The gene's symbol."}
      - {name: feature, description: "As in patient_features."}
      - {name: n_mutated, description: "Patients with a mutation and a value."}
      - {name: n_wild_type, description: "Sequenced patients with no mutation and a value."}
      - {name: share_mutated, description: "Of the cohort's sequenced patients."}
      - {name: median_mutated, description: "The feature's median with a mutation."}
      - {name: median_wild_type, description: "Its median without."}
      - {name: fold_change, description: "Their ratio. Null if the second is 0, or the feature has negative values."}
      - {name: auc, description: "The chance that a mutated patient has the higher value, with ties as half."}
      - {name: p, description: "Mann-Whitney, two-sided. Null if the feature does not vary or a group is empty."}
      - {name: q, description: "Benjamini-Hochberg, over this gene's features in this set."}

  - name: gene_correlations
    description: One row a cohort, gene and feature that a current lasso chose in more than `min_share_chosen` of folds.
    data_tests:
      - grain: {arguments: {columns: [cohort, feature_set, feature, gene]}}
    columns:
      - {name: cohort, description: "Cohorts are never pooled."}
      - {name: feature_set, description: "As in patient_features."}
      - {name: feature, description: "As in patient_features."}
      - {name: gene, description: "As in the expression table."}
      - {name: n, description: "Patients with both values: at least 10."}
      - {name: gene_rank, description: "1 for the feature's largest absolute rho."}
      - {name: rho, description: "Spearman's correlation."}
      - {name: p, description: "Two-sided, by the t approximation."}
      - {name: q, description: "Benjamini-Hochberg, over this feature's genes."}
      - {name: is_top, description: "Among the first `top_genes`, with an absolute rho of at least `min_rho`."}

  - name: gene_set_enrichment
    description: >-
      One row a cohort, feature with at least 5 top genes, and gene set that has one of them and 5 to 500 measured
      genes.
    data_tests:
      - grain: {arguments: {columns: [cohort, feature_set, feature, gene_set]}}
    columns:
      - {name: cohort, description: "Cohorts are never pooled."}
      - {name: feature_set, description: "As in patient_features."}
      - {name: feature, description: "As in patient_features."}
      - {name: gene_set, description: "Its name in the GMT file."}
      - {name: description, description: "The second field of its line."}
      - {name: genes, description: "The top genes in it, strongest first."}
      - {name: overlap, description: "Their number."}
      - {name: set_size, description: "Its genes in the background."}
      - {name: top_genes, description: "The feature's top genes."}
      - {name: background, description: "The measured genes: those of gene_correlations."}
      - {name: sets_tested, description: "Including those with no top gene, which have no row."}
      - {name: fold_enrichment, description: "The overlap over that expected by chance."}
      - {name: p, description: "The hypergeometric upper tail."}
      - {name: q, description: "Benjamini-Hochberg, over the sets tested for this feature."}
