"""Figures and tables that a command writes outside the report."""

import logging
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

import matplotlib
import pandas as pd
from matplotlib.figure import Figure

from cli.report import style
from cli.report.figures import save
from cli.spreadsheet_text import write_csv
from warehouse.storage import replacing
from warehouse.study import Study

log = logging.getLogger("oncomart")


def output_path(study: Study, folder: str, *words: str) -> Path:
    """Without an extension. No word can leave the folder."""
    stem = "_".join(quote(word, safe=" =+") for word in ["simulated"] * study.config.simulated + [*words])
    return study.root / folder / stem[:200]


def write_table(study: Study, frame: pd.DataFrame, path: Path) -> None:
    with replacing(path) as partial:
        write_csv(frame, partial, is_simulated=study.config.simulated)
    log.info("Table: %s", path)


def write_both(study: Study, stem: Path, frame: pd.DataFrame, draw: Callable[[], Figure]) -> None:
    """A figure as PNG and SVG, and its data as CSV."""
    write_table(study, frame, Path(f"{stem}.csv"))
    with matplotlib.rc_context(style.SETTINGS):
        save(draw(), Path(f"{stem}.svg"), is_simulated=study.config.simulated)
    log.info("Figure: %s.png", stem)
