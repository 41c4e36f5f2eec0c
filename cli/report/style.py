"""One look for all figures."""

from typing import Any

from cycler import cycler

# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999"]
GRADE_COLOURS = {
    "long": COLOURS[0],
    "low": COLOURS[0],
    "untreated": COLOURS[6],
    "treated": COLOURS[2],
    "medium": COLOURS[4],
    "short": COLOURS[1],
    "high": COLOURS[1],
}
GREY = "#8a8a8a"
DOTTED: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 1}
"""A line of reference, such as chance."""

SETTINGS: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,  # Or matplotlib measures all ticks to place each title.
    "figure.constrained_layout.use": True,
    "figure.dpi": 200,
    "font.size": 8.5,
    "legend.edgecolor": "none",
    "legend.framealpha": 0.8,  # A curve that passes behind it does not strike it through.
    "svg.fonttype": "none",  # Text stays text, which a journal's typesetter can edit.
    "svg.hashsalt": "oncomart",
    "text.hinting": "no_hinting",  # Text then has one width at any resolution, so a layout holds for both formats.
    "text.parse_math": False,  # A dollar sign in a user's name for something is only a dollar sign.
}
