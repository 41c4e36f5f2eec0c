"""The SQL join beside SciPy's cKDTree: python -m benchmarks.spatial_join

Both start from coordinates in memory, and end with every pair and its distance in memory.
"""

import duckdb
import numpy as np
from scipy.spatial import cKDTree

from benchmarks.cohort import paper_size_study
from benchmarks.timing import median_seconds
from warehouse.sql_models import render


def main() -> None:
    with paper_size_study().connect() as warehouse:
        images = warehouse.table("intermediate.int_images").to_arrow_table()
        cells = warehouse.sql("select cells_key, source_row, x_um, y_um from intermediate.int_cells order by all").df()
    points = [image[["x_um", "y_um"]].to_numpy().copy(order="C") for _, image in cells.groupby("cells_key")]
    radius_um = images["radius_um"][0].as_py()

    database = duckdb.connect(config={"preserve_insertion_order": False})
    database.from_arrow(images).create("int_images")
    database.from_df(cells).create("int_cells")
    query = render("int_edges", radius_um=radius_um)

    def sql() -> int:
        return database.execute(f"create or replace table edges as {query}").fetchall()[0][0]

    def scipy() -> int:
        edges = []
        for image in points:
            pairs = cKDTree(image).query_pairs(radius_um, output_type="ndarray")
            offsets = image.take(pairs[:, 0], axis=0) - image.take(pairs[:, 1], axis=0)
            edges.append((pairs, np.sqrt(np.einsum("ij,ij->i", offsets, offsets))))
        return sum(len(pairs) for pairs, _ in edges)

    if sql() != scipy():
        raise SystemExit("The two disagree on the number of pairs.")
    seconds = median_seconds({"SciPy cKDTree": scipy, "oncomart, SQL": sql}, rounds=5)
    print(f"{len(cells):,} simulated cells, {sql():,} pairs")
    for name, time in seconds.items():
        print(f"  {name:14} {time:5.2f} s  {seconds['SciPy cKDTree'] / time:5.2f}x")


if __name__ == "__main__":
    main()
