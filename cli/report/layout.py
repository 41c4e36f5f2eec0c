"""Axes placed in inches, for the figures that every model has. Matplotlib's own layout would double their cost."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

BELOW_INCHES = 0.55
"""Under axes: their ticks, their label, and the note on simulated data."""
_X_LABEL_INCHES = 0.25


def fixed_figure(width: float, height: float) -> Figure:
    figure = Figure((width, height))
    figure.set_layout_engine("none")
    return figure


def axes_at(figure: Figure, left: float, bottom: float, width: float, height: float, y_label: float = 0) -> Axes:
    """`y_label` is the label's distance from the axis, if the width of the ticks' labels is known."""
    across, up = figure.get_size_inches()
    axes = figure.add_axes((left / across, bottom / up, width / across, height / up))
    axes.xaxis.set_label_coords(0.5, -_X_LABEL_INCHES / height)
    if y_label:
        axes.yaxis.set_label_coords(-y_label / width, 0.5)
    return axes


def widest_inches(texts: Iterable[str]) -> float:
    font = FontProperties()
    return max((text_to_path.get_text_width_height_descent(text, font, False)[0] / 72 for text in texts), default=0)
