"""A summary of each image in a bundle of raw cells, for the expectations."""

import glob
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
from scipy.spatial import KDTree

MAX_IMAGE_CELLS = 20_000_000
MAX_NEIGHBOURS = 1_000
_LOT_CELLS = 2_000_000
_PROBES = 101
_FEWEST_FOR_SPACING = 50


def profile_images(connection: duckdb.DuckDBPyConnection, path: Path) -> dict[int, dict[str, Any]]:
    """Each image's profile by its key, with lengths in its file's own unit."""
    # DuckDB would take brackets in a path for a pattern.
    cells = connection.read_parquet(glob.escape(str(path)), hive_partitioning=False)
    connection.register("cells", cells)
    measured = [name for name in cells.columns if name.startswith(("f_", "c_"))]
    images = _counts(connection, measured)

    for keys in _in_lots(images):
        centres = connection.execute(f"""
            select raw_image_key, (x_min + x_max) / 2 as x, (y_min + y_max) / 2 as y
            from cells where raw_image_key in ({", ".join(map(str, keys))}) and x + y is not null order by all
        """).fetchnumpy()
        found, starts = np.unique(centres["raw_image_key"], return_index=True)
        points = np.split(np.column_stack([centres["x"], centres["y"]]), starts[1:])
        for key, image_points in zip(found, points, strict=True):
            images[key] |= _distances(image_points)
    connection.unregister("cells")
    return images


def _in_lots(images: dict[int, dict[str, Any]]) -> list[list[int]]:
    """The keys of images with cells, in lots that fit in memory. One over the limit is refused without a look."""
    lots: dict[int, list[int]] = {}
    cells = 0
    for key, image in images.items():
        if 0 < image["cell_count"] <= MAX_IMAGE_CELLS:
            cells += image["cell_count"]
            lots.setdefault(cells // _LOT_CELLS, []).append(key)
    return list(lots.values())


def _counts(connection: duckdb.DuckDBPyConnection, measured: list[str]) -> dict[int, dict[str, Any]]:
    ranges = "".join(f", min({name}) as min_{name}, max({name}) as max_{name}" for name in measured)
    profiles = connection.sql(f"""
        select
            raw_image_key,
            count(x_min + x_max + y_min + y_max) as cell_count,
            count(*) - cell_count as unplaced_count,
            max(source_row) as last_row,
            greatest(max(x_max) - min(x_min), max(y_max) - min(y_min)) as extent,
            sum(hash(*columns(* exclude (raw_image_key, source_row))))::text as content
            {ranges}
        from cells
        group by raw_image_key
    """).to_arrow_table()
    images = {}
    for image in profiles.to_pylist():
        bounds = {name: (image.pop(f"min_{name}"), image.pop(f"max_{name}")) for name in measured}
        constants = {name: low for name, (low, high) in bounds.items() if low == high}
        images[image["raw_image_key"]] = image | {"constants": constants}
    return images


def _distances(points: np.ndarray) -> dict[str, float]:
    """From evenly spread probes: the median distance to the nearest cell, the share for which that is 0, and the
    least distance to the 1,001st."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    probes = points[np.linspace(0, len(points) - 1, _PROBES).astype(int)]
    distances: dict[str, float] = {}
    if len(points) >= _FEWEST_FOR_SPACING:
        nearest = tree.query(probes, k=[2])[0]
        distances |= {"spacing": float(np.median(nearest)), "doubled": float(np.mean(nearest == 0))}
    if len(points) > MAX_NEIGHBOURS + 1:
        distances["crowding"] = float(tree.query(probes[::10], k=[MAX_NEIGHBOURS + 2])[0].min())
    return distances
