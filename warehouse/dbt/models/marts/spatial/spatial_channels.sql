with features as (
    select
        *,
        case
            when level is not null then 'type'
            when marker = 'morphology' then 'shape'
            when marker is not null then 'marker'
            when regexp_matches(
                lower(measurement),
                'area|size|volume|perim|diam|radius|length|width|axis|round|circular|eccentric|solidity|elongat'
            ) then 'shape'
            else 'marker'
        end as kind,
        -- Where the format names no marker, `CD8_positive` and `CD8 intensity` are still both about CD8.
        coalesce(marker, regexp_replace(measurement, '(?i)(.)[ _.](pos|positive|call|intensity|mean)$', '\1')) as stem
    from {{ ref('int_features') }}
),

named as (
    select
        *,
        if(kind = 'marker', stem, feature) as channel,
        regexp_full_match(lower(coalesce(level, '')), '[^+]*[-−]|no|neg|negative|false')
        or (kind = 'marker' and regexp_matches(measurement[length(stem) + 1:], '(?i)std|var|min|max|complete'))
            as is_redundant
    from features
),

-- Pairs grow with the square of the channels, and a cell's types are the bits of one 64-bit number.
ranked as (
    select
        kind,
        channel,
        row_number() over (partition by kind order by min(feature_number)) as place,
        least(48, count(*) filter (kind = 'type') over ()) as types
    from named
    where not is_redundant
    group by kind, channel
),

numbered as (
    select
        kind,
        channel,
        row_number() over (order by kind = 'shape', channel, kind)::integer as channel_number
    from ranked
    where place <= case kind when 'type' then 48 when 'marker' then least(32, 63 - types) else 8 end
)

select
    named.feature,
    named.kind,
    named.channel,
    if(named.kind = 'shape', 'morphology', named.stem) as marker,
    numbered.channel_number,
    case
        when named.is_redundant then 'redundant'
        when numbered.channel_number is null then 'past the limit'
    end as unused_because,
    named.level,
    named.stored_as
from named
left join numbered on named.kind = numbered.kind and named.channel = numbered.channel and not named.is_redundant
