models:
  - name: tnm_groups
    description: >-
      One row a site, edition, T, N and M, with its pathological stage group. A null T or N stands for any.
    data_tests:
      - grain: {arguments: {columns: [site, edition, t, n, m]}}

  - name: stage_groups
    description: One row a stage group, with its order and its place in TNM-2, TNM-3 and TNM-6.
    data_tests:
      - grain: {arguments: {columns: [stage_group]}}
