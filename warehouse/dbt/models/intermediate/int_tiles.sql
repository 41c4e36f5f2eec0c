{{ config(materialized='incremental', pre_hook="{{ drop_departed_images('tiles_key') }}") }}

-- An image of n cells gets k = ceil(n / tile_cells) tiles, and the first t of them hold t * n // k cells.
-- A region that is to become the tiles [first_tile, end_tile) is cut across its longer side, again and again.
with recursive images as (
    select
        cells_key,
        tiles_key,
        cell_count,
        (cell_count + tile_cells - 1) // tile_cells as tile_count
    from {{ ref('int_images') }}
    where {{ is_new_image('tiles_key') }}
),

placed as (
    select
        images.tiles_key,
        cells.source_row,
        cells.x_um,
        cells.y_um,
        -- Decides between cells at one point by what they are, not by the order of the rows.
        hash(*columns(cells.* exclude (cells_key, source_row))) as tie_break,
        images.tile_count::integer as tile_count
    from {{ ref('int_cells') }} as cells
    inner join images on cells.cells_key = images.cells_key
),

-- Ranked once along each axis, so that each cut sorts only integers.
regions as (
    select
        tiles_key,
        source_row,
        x_um,
        y_um,
        (row_number() over (partition by tiles_key order by x_um, y_um, tie_break))::integer as x_rank,
        (row_number() over (partition by tiles_key order by y_um, x_um, tie_break))::integer as y_rank,
        0 as first_tile,
        tile_count as end_tile
    from placed

    union all

    (
        with extents as (
            select
                tiles_key,
                first_tile,
                end_tile,
                max(x_um) - min(x_um) as width_um,
                max(y_um) - min(y_um) as height_um
            from regions
            where end_tile - first_tile > 1
            group by all
        ),

        -- Cutting between whole columns of square tiles, not in the middle, keeps more edges inside tiles.
        plans as (
            select
                *,
                end_tile - first_tile as tiles,
                (greatest(width_um, height_um) + 1) / (least(width_um, height_um) + 1) as aspect,
                least(tiles, greatest(2, round(sqrt(tiles * aspect))))::integer as tile_columns,
                first_tile + round(tiles * (tile_columns // 2) / tile_columns)::integer as middle_tile
            from extents
        ),

        cuts as (
            select
                plans.tiles_key,
                plans.first_tile,
                plans.middle_tile,
                (row_number() over ())::integer as cut_number,
                plans.width_um >= plans.height_um as is_wide,
                plans.middle_tile * images.cell_count // images.tile_count
                - plans.first_tile * images.cell_count // images.tile_count as cells_before
            from plans
            inner join images on plans.tiles_key = images.tiles_key
        ),

        sides as (
            select
                regions.*,
                cuts.middle_tile,
                row_number() over (
                    partition by cuts.cut_number order by if(cuts.is_wide, regions.x_rank, regions.y_rank)
                ) <= cuts.cells_before as is_before
            from regions
            inner join cuts on regions.tiles_key = cuts.tiles_key and regions.first_tile = cuts.first_tile
        )

        select
            tiles_key,
            source_row,
            x_um,
            y_um,
            x_rank,
            y_rank,
            if(is_before, first_tile, middle_tile) as first_tile,
            if(is_before, middle_tile, end_tile) as end_tile
        from sides
    )
)

select
    tiles_key,
    source_row,
    x_um,
    y_um,
    end_tile as tile_number
from regions
where end_tile - first_tile = 1
