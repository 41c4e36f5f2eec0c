"""The spatial features' dbt models, run on a connection's temporary tables: for cells other than the stored ones."""

import duckdb
import pandas as pd

from warehouse.sql_models import create_temporary

MODELS = (
    "spatial_channels", "int_spatial_images", "int_cell_profiles", "int_type_sums", "int_type_contacts",
    "int_type_aggregates", "int_bright_contacts", "spatial_features",
)  # fmt: skip


def spatial_table(connection: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """A row for each patient, from int_features, int_images, images, int_cells and int_edges."""
    for model in MODELS:
        create_temporary(connection, model)
    return connection.table("spatial_features").df().pivot(index="patient_id", columns="feature", values="value")


def shuffled_spatial_table(connection: duckdb.DuckDBPyConnection, seed: int) -> pd.DataFrame:
    """After dealing each image's cells to its places at random. Use the connection for nothing else afterwards."""
    connection.execute("set search_path = 'main,intermediate'")
    connection.execute(f"""
        create or replace temporary table dealt as
        with places as (
            select cells_key, source_row,
                row_number() over (partition by cells_key order by source_row) as before,
                row_number() over (partition by cells_key order by hash(cells_key, source_row, {seed:d})) as after
            from intermediate.int_cells
        )
        select a.cells_key, a.source_row, b.source_row as new_row
        from places as a join places as b on a.cells_key = b.cells_key and a.before = b.after;

        create or replace temporary view int_cells as
        select cells.* replace (new_row as source_row)
        from intermediate.int_cells as cells join dealt using (cells_key, source_row)
    """)
    return spatial_table(connection)
