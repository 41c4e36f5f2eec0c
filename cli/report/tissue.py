"""One image's tiles and edges, to check by eye that the scale is right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cli.report.page import Sources
from cli.report.parts import Section
from cli.report.style import COLOURS

_MOST_CELLS = 15_000
_DETAIL_CELLS = 350


def section(sources: Sources) -> Section:
    images = sources.query("select * from images order by cell_count, image_id")
    if images.empty:
        return Section("Tissue", [])
    image = images.iloc[len(images) // 2]
    cells = sources.query(
        f"""
        with own as (select cell_key, x_um, y_um, tile_number from cells where image_id = ?)
        select own.*, greatest(abs(x_um - x), abs(y_um - y)) as reach
        from own, (select median(x_um) as x, median(y_um) as y from own)
        order by reach, cell_key limit {_MOST_CELLS}
        """,
        image["image_id"],
    )
    sources.connection.register("drawn", cells)
    edges = sources.query("""
        select src, dst from cell_edges
        where src in (select cell_key from drawn) and dst in (select cell_key from drawn) order by all
    """)
    caption = (
        f"Image {image['image_id']} of patient {image['patient_id']}, the one of median size: {image['cell_count']:,} "
        f"cells in {image['tile_count']:,} tiles. Edges join cells within {image['radius_um']:g} µm. "
        "The grey ones cross between tiles, so the networks do not see them."
    )
    title = "Tiles" if len(cells) == image["cell_count"] else "Tiles at the centre"
    return Section("Tissue", [sources.drawing("tissue map", caption, _figure, cells, edges, title)])


def _figure(cells: pd.DataFrame, edges: pd.DataFrame, title: str) -> Figure:
    cells = cells.set_index("cell_key")
    cells["colour"] = _tile_colours(cells, edges)
    figure = Figure((9, 4.6))
    whole, detail = figure.subplots(1, 2)
    _draw(whole, cells, edges, title)
    _draw(detail, cells.head(_DETAIL_CELLS), edges, "Edges at the centre")
    return figure


def _tile_colours(cells: pd.DataFrame, edges: pd.DataFrame) -> pd.Series:
    """Tiles that touch get different colours."""
    tiles = cells["tile_number"]
    touching = pd.DataFrame({end: tiles[edges[end]].to_numpy() for end in edges}).drop_duplicates().to_numpy()
    colours: dict[int, str] = {}
    for tile in np.unique(tiles):
        taken = {colours.get(other) for other in touching[(touching == tile).any(axis=1)].flat}
        turn = np.roll(COLOURS[:7], tile)
        colours[tile] = next((colour for colour in turn if colour not in taken), turn[0])
    return tiles.map(colours)


def _draw(axes: Axes, cells: pd.DataFrame, edges: pd.DataFrame, title: str) -> None:
    edges = edges[edges["src"].isin(cells.index) & edges["dst"].isin(cells.index)]
    first, second = cells.loc[edges["src"]], cells.loc[edges["dst"]]
    segments = np.stack([end[["x_um", "y_um"]].to_numpy() for end in (first, second)], axis=1)
    colours = np.where(first["tile_number"].to_numpy() == second["tile_number"].to_numpy(), first["colour"], "#cccccc")
    size = min(14, 5000 / len(cells))
    axes.add_collection(
        LineCollection(list(segments), colors=list(colours), linewidths=0.15 + size / 30, rasterized=True)
    )
    axes.scatter(cells["x_um"], cells["y_um"], size, list(cells["colour"]), linewidths=0, rasterized=True, zorder=2)
    axes.set(title=title, xlabel="x (µm)", ylabel="y (µm)", aspect="equal")
    axes.invert_yaxis()
