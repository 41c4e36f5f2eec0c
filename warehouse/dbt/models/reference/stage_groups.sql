select
    stage_group,
    stage_order::integer as stage_order,
    tnm2,
    tnm3,
    tnm6
from read_csv('{{ var("reference_dir") }}/stage_groups.csv', header = true, all_varchar = true)
