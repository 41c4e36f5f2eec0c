"""Draw the report's figures on all cores, and keep them, so that a new run redraws only its own."""

import gc
import hashlib
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import joblib
import matplotlib
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from cli.report import style
from warehouse.progress import progress
from warehouse.storage import file_digest, replacing

FORMATS = ("svg", "png")
_FEWEST_FOR_WORKERS = 12
_LABEL_INCHES = 0.1


@dataclass(frozen=True)
class Drawing:
    draw: Callable[..., Figure]
    arguments: tuple[object, ...]
    target: Path
    """Without its extension."""


def save(figure: Figure, target: Path, *, is_simulated: bool) -> None:
    if is_simulated:
        figure.text(0.995, 0.005, "Simulated data", ha="right", va="bottom", size="x-small", color=style.GREY)
        if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
            margin = _LABEL_INCHES / figure.get_figheight()
            engine.set(rect=(0, margin, 1, 1 - margin))
    # The layout is worked out once for both formats, on the canvas that keeps its measures of text for the PNG.
    FigureCanvasAgg(figure)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        with replacing(target.with_suffix(".png")) as partial:
            figure.savefig(partial, format="png", pil_kwargs={"compress_level": 3})
        with replacing(target.with_suffix(".svg")) as partial:
            figure.savefig(partial, format="svg", metadata={"Date": None})


def draw_all(drawings: Sequence[Drawing], cache: Path, *, is_simulated: bool) -> None:
    code = [file_digest(path) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    cached = [
        cache / _key(code, is_simulated, each.draw.__module__, each.draw.__name__, *each.arguments) for each in drawings
    ]
    new = {path: each for path, each in zip(cached, drawings, strict=True) if not path.with_suffix(".svg").exists()}
    workers = joblib.Parallel(-1 if len(new) >= _FEWEST_FOR_WORKERS else 1, batch_size=1)
    workers(joblib.delayed(_draw)(each, path, is_simulated) for path, each in progress(new.items(), "Drawing figures"))
    for path, each in zip(cached, drawings, strict=True):
        for kind in FORMATS:
            shutil.copyfile(path.with_suffix(f".{kind}"), each.target.with_suffix(f".{kind}"))
    wanted = set(cached)
    for path in cache.glob("*"):
        if path.with_suffix("") not in wanted:
            path.unlink()


def _draw(drawing: Drawing, target: Path, is_simulated: bool) -> None:
    # A figure is one large cycle. Collected once while it is all young, it frees its pixels at once, and cheaply.
    gc.disable()
    try:
        with matplotlib.rc_context(style.SETTINGS):
            save(drawing.draw(*drawing.arguments), target, is_simulated=is_simulated)
    finally:
        gc.collect(0)
        gc.enable()


def _key(*values: object) -> str:
    def content(value: object) -> bytes:
        if isinstance(value, pd.DataFrame):
            shown = value.drop(columns=["evaluation_key", "run_id"], errors="ignore")
            return str(shown.to_json(orient="split", index=False, double_precision=15)).encode()
        return repr(value).encode()

    return hashlib.sha256(b"\0".join(map(content, values))).hexdigest()[:32]
