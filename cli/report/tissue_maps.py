"""Maps of a value for each cell: a patient's risk, and survivors' framelet coefficients."""

import duckdb
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from cli.report.page import Sources
from cli.report.parts import Section
from warehouse.framelet_energy import ImageGraphs
from warehouse.labels import CLASSES
from warehouse.statistics.framelets import band_names

MOST_IMAGES = 6
_SMOOTHED_OVER = 60
FRAMELET_CAPTION = (
    "Framelet coefficients of {feature}. Each column is the largest image of the class's patient with the median "
    "share of low-pass energy. One patient a class shows what the bands look like, and is no evidence of a difference."
)


def section(sources: Sources) -> Section:
    levels = sources.query("select count(distinct band) - 1 from framelet_energy").iloc[0, 0]
    feature = default_feature(sources.connection) if levels > 0 else ""
    survivors = typical_survivors(sources.connection, feature, sources.study.config.endpoints[0])
    if survivors.empty:
        return Section("Framelets", [])
    cells = coefficient_table(sources.connection, list(survivors["image_id"]), feature, levels)
    caption = FRAMELET_CAPTION.format(feature=feature)
    return Section("Framelets", [sources.drawing("framelets", caption, framelet_figure, cells, survivors, feature)])


def default_feature(connection: duckdb.DuckDBPyConnection) -> str:
    """A size or shape if there is one, as that is where the paper saw differences."""
    query = """
        select feature from spatial_channels
        order by feature in (select feature from framelet_energy where share > 0) desc,
            kind != 'shape', channel_number, feature
    """
    return str(connection.sql(query).fetchall()[0][0])


def typical_survivors(connection: duckdb.DuckDBPyConnection, feature: str, endpoint: str) -> pd.DataFrame:
    query = """
        select label, patient_id, time_months,
            (select arg_max(image_id, (cell_count, image_id)) from images where images.patient_id = labels.patient_id)
                as image_id
        from labels join outcomes using (patient_id, endpoint) join framelet_energy using (patient_id)
        where scheme = 'ternary' and label is not null and band = 'low' and share is not null
            and feature = ? and endpoint = ?
        qualify row_number() over (partition by label order by share, patient_id)
            = (count(*) over (partition by label) + 1) // 2
        order by list_position(?, label)
    """
    return connection.execute(query, [feature, endpoint, CLASSES["ternary"]]).df()


def coefficient_table(
    connection: duckdb.DuckDBPyConnection, image_ids: list[str], feature: str, levels: int
) -> pd.DataFrame:
    """A row for each cell, and a column for each band."""
    graphs = ImageGraphs(connection, image_ids)
    bands = dict(zip(band_names(levels), graphs.coefficients([feature], levels)[:, :, 0], strict=True))
    return graphs.cells().assign(**bands).sort_values(["image_id", "cell_key"], ignore_index=True)


def framelet_figure(cells: pd.DataFrame, images: pd.DataFrame, feature: str) -> Figure:
    """A column for each row of `images`, whose `label` and `time_months` may be absent."""
    bands = [name for name in cells if name.startswith(("low", "high"))]
    figure = Figure((0.9 + 2.7 * len(images), 2.6 * len(bands)))
    figure.suptitle(f"Framelet coefficients of {feature}")
    grid = figure.subplots(len(bands), len(images), squeeze=False)
    for row, band in zip(grid, bands, strict=True):
        for axes, image in zip(row, images.to_dict("records"), strict=True):
            own = cells[cells["image_id"] == image["image_id"]]
            dots = _draw(axes, own, own[band].to_numpy(), _reach(cells[band].to_numpy()), 2.4)
            about = f"{image['label']}-term, {image['time_months']:.0f} months\n" if "label" in image else ""
            axes.set_title(about + image["image_id"] if band == "low" else "")
        figure.colorbar(
            dots, ax=row, label="Low-pass" if band == "low" else band.replace("high", "High-pass"), shrink=0.8
        )
    return figure


def risk_figure(cells: pd.DataFrame, title: str, *, is_by_cell: bool) -> Figure:
    """The largest images. Where each cell has its own risk, their local mean is drawn beside it."""
    images = cells["image_id"].value_counts().index[:MOST_IMAGES]
    drawn = cells[cells["image_id"].isin(images)]
    layers = {"Risk of each cell" if is_by_cell else "Risk of each tile": drawn["risk"]}
    if is_by_cell:
        means = [_local_mean(own) for _, own in drawn.groupby("image_id")]
        layers[f"Mean of the nearest {_SMOOTHED_OVER} cells"] = pd.concat(means)[drawn.index]
    figure = Figure((4.8 * len(layers), 0.8 + 4.4 * len(images)))
    grid = figure.subplots(len(images), len(layers), squeeze=False)
    for column, (name, values) in zip(grid.T, layers.items(), strict=True):
        for axes, image in zip(column, images, strict=True):
            own = drawn[drawn["image_id"] == image]
            dots = _draw(axes, own, values[own.index].to_numpy(), max(1, _reach(values.to_numpy())), 4.2)
            axes.set_title(image)
        label = f"{name} (0 is an average patient; red is worse)"
        figure.colorbar(dots, ax=column, location="bottom", label=label, shrink=0.8, extend="both", aspect=30)
    figure.suptitle(title)
    return figure


def _local_mean(cells: pd.DataFrame) -> pd.Series:
    places = cells[["x_um", "y_um"]].to_numpy()
    nearest = KDTree(places).query(places, range(1, min(_SMOOTHED_OVER, len(cells)) + 1))[1]
    return pd.Series(cells["risk"].to_numpy()[nearest].mean(axis=1), cells.index)


def _reach(values: np.ndarray) -> float:
    return float(np.percentile(np.abs(np.nan_to_num(values)), 98)) or 1.0


def _draw(axes: Axes, cells: pd.DataFrame, values: np.ndarray, reach: float, inches: float) -> PathCollection:
    order = np.argsort(np.abs(values))  # The strongest on top.
    x, y = cells[["x_um", "y_um"]].to_numpy()[order].T
    size = min(30, 3300 * inches**2 / len(cells))
    dots = axes.scatter(
        x, y, size, values[order], cmap="coolwarm", vmin=-reach, vmax=reach, linewidths=0, rasterized=True
    )
    axes.set(aspect="equal", xlabel="µm")
    axes.invert_yaxis()
    return dots
