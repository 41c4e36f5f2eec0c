-- Sums are pooled over a patient's images before any ratio is taken. Adding 1 shrinks a rare pair's ratio to chance.
with owners as (
    select
        images.patient_id,
        keyed.spatial_key,
        keyed.cell_count
    from {{ ref('images') }} as images
    inner join {{ ref('int_spatial_images') }} as keyed on images.cells_key = keyed.cells_key
),

channels as (
    select distinct
        channel_number,
        channel,
        kind
    from {{ ref('spatial_channels') }}
),

types as (
    select * from {{ ref('int_type_sums') }}
    inner join owners using (spatial_key)
),

shape_sums as (
    select
        patient_id,
        type_number,
        unnest(shapes) as shape
    from types
),

shapes as (
    select
        patient_id,
        type_number,
        shape['shape_number'] as shape_number,
        sum(shape['total']) / sum(shape['cells']) as mean,
        sqrt(greatest(sum(shape['squares']) / sum(shape['cells']) - mean * mean, 0)) as deviation
    from shape_sums
    group by all
    having sum(shape['cells']) >= 10
),

contacts as (
    select
        patient_id,
        first_number,
        second_number,
        ln((sum(observed) + 1) / (sum(expected) + 1)) as enrichment,
        sum(observed - expected) / (sum(rarer_cells) + 10) as surplus,
        ln((2 * sum(observed) + 1) / sum(cell_count)) as degree
    from {{ ref('int_type_contacts') }}
    inner join owners using (spatial_key)
    group by all
),

bright as (
    select
        patient_id,
        first_number,
        second_number,
        ln((sum(observed) + 1) / (sum(expected) + 1)) as enrichment,
        sum(first_excess) / sum(image_cells) as excess,
        sum(first_bright_cells) / sum(image_cells) as share
    from {{ ref('int_bright_contacts') }}
    inner join owners using (spatial_key)
    group by all
),

aggregates as (
    select
        patient_id,
        type_number,
        sum(observed - expected) / (sum(cells) + 1) as share
    from {{ ref('int_type_aggregates') }}
    inner join owners using (spatial_key)
    group by all
),

shares as (
    select
        patient_id,
        type_number,
        sum(cells) / sum(image_cells) as share
    from types
    where type_number > 0
    group by all
),

-- noqa: disable=LT09,AL03
measured (patient_id, kind, first_number, second_number, value) as (
    select patient_id, 'share', type_number, 0, sqrt(share) from shares
    union all
    select patient_id, 'density', 0, 0, degree from contacts
    where second_number = 0
    union all
    select patient_id, 'crowding', second_number, 0, enrichment from contacts
    where first_number = 0 and second_number > 0
    union all
    select patient_id, 'contact', first_number, second_number, enrichment from contacts
    where first_number > 0
    union all
    select patient_id, 'surplus contact', first_number, second_number, surplus from contacts
    where first_number > 0
    union all
    select patient_id, 'aggregates', type_number, 0, share from aggregates
    union all
    select patient_id, 'high contact', first_number, second_number, enrichment from bright
    union all
    select patient_id, 'high share', first_number, 0, share from bright
    where first_number = second_number
    union all
    select patient_id, 'excess', first_number, 0, excess from bright
    where first_number = second_number
    union all
    select patient_id, 'mean', shape_number, type_number, mean from shapes
    union all
    select patient_id, 'variation', shape_number, type_number, deviation / nullif(abs(mean), 0) from shapes
)
-- noqa: enable=LT09,AL03

select
    measured.patient_id,
    concat(
        measured.kind, ': ' || a.channel, if(measured.kind like '%contact', ' with ', ' in ') || b.channel
    ) as feature,
    measured.kind,
    a.channel as first_channel,
    b.channel as second_channel,
    -- Rounded, as a sum's last digits depend on the order in which threads add it up.
    printf('%.6g', round(measured.value, 9))::double as value
from measured
left join channels as a on measured.first_number = a.channel_number
left join channels as b on measured.second_number = b.channel_number
where measured.value is not null
