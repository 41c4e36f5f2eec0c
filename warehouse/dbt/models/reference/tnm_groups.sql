select
    site,
    edition,
    t,
    n,
    m,
    stage_group
from read_csv('{{ var("reference_dir") }}/tnm_groups.csv', header = true, all_varchar = true)
