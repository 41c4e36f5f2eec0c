-- The bins are constants in physical units, so that no patient's features depend on another's.
-- The first and the last are open-ended.
with bins as (
    select
        bins.*,
        list_position(settings.nucleus_features, bins.measurement) as feature_number
    from read_csv('{{ var("reference_dir") }}/nucleus_bins.csv', types = ['text', 'double', 'double']) as bins
    cross join {{ ref('settings') }} as settings
),

slides as (
    select
        images.raw_image_key,
        patients.patient_id
    from {{ source('raw', 'images') }} as images
    inner join {{ ref('patients') }} as patients on lower(images.patient_id) = lower(patients.patient_id)
    where images.is_slide and images.excluded_because is null
),

listed as not materialized (
    select
        slides.patient_id,
        [{{ setting('nucleus_columns') }}]::double[] as measured
    from {{ source('raw', 'cells') }} as cells
    inner join slides on cells.raw_image_key = slides.raw_image_key
),

nuclei as not materialized (
    select
        listed.patient_id,
        bins.feature_number,
        listed.measured[bins.feature_number] as value,
        least(greatest(floor((value - bins.first_edge) / bins.bin_width) + 2, 1), 10)::int as bin
    from listed
    cross join bins
    where value is not null
),

totals as (
    select
        patient_id,
        feature_number,
        count(*) as n,
        favg(value) as mean,
        min(value) < max(value) as varies
    from nuclei
    group by all
),

-- Summed about the mean, as raw powers lose their digits when they are subtracted.
by_bin as (
    select
        nuclei.patient_id,
        nuclei.feature_number,
        nuclei.bin,
        {% for power in (2, 3, 4) %}
            fsum(pow(nuclei.value - totals.mean, {{ power }})) / any_value(totals.n) as m{{ power }},
        {% endfor %}
        count(*) / any_value(totals.n) as share
    from nuclei
    inner join totals on nuclei.patient_id = totals.patient_id and nuclei.feature_number = totals.feature_number
    group by nuclei.patient_id, nuclei.feature_number, nuclei.bin
),

summaries as (
    select
        totals.patient_id,
        totals.feature_number,
        {% for bin in range(1, 11) %}
            sum(if(by_bin.bin = {{ bin }}, by_bin.share, 0)) as bin{{ bin }},
        {% endfor %}
        totals.mean,
        sqrt(if(totals.varies, sum(by_bin.m2), 0) * totals.n / nullif(totals.n - 1, 0)) as std,
        if(totals.varies, sum(by_bin.m3) / pow(sum(by_bin.m2), 1.5), null) as skewness,
        if(totals.varies, sum(by_bin.m4) / pow(sum(by_bin.m2), 2), null) as kurtosis,
        sum(by_bin.share * log2(1 / by_bin.share)) as entropy
    from totals
    inner join by_bin on totals.patient_id = by_bin.patient_id and totals.feature_number = by_bin.feature_number
    group by totals.patient_id, totals.feature_number, totals.mean, totals.varies, totals.n
),

long as (
    select * from summaries
    unpivot include nulls (value for statistic in (columns(* exclude (patient_id, feature_number))))
)

select
    long.patient_id,
    bins.measurement || '_' || long.statistic as feature,
    -- Rounded, as a sum's last digits depend on the order in which threads add it up.
    printf('%.9g', long.value)::double as value
from long
inner join bins on long.feature_number = bins.feature_number
