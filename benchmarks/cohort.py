"""The simulated cohort that the benchmarks share, and how they time things."""

import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from cli.demo.study import write_demo
from warehouse.build import build
from warehouse.study import Study

PATIENTS = 172
CELLS = 10_000


def paper_size_files(scale: int = 1) -> Path:
    """172 HALO exports of about 10,000 cells and 35 features, times `scale`. Kept between runs."""
    folder = Path(tempfile.gettempdir()) / f"oncomart-benchmark-{scale}"
    write_demo(folder, PATIENTS * scale, CELLS, seed=1)
    return folder


def paper_size_study() -> Study:
    study = Study(paper_size_files())
    build(study)
    return study


def median_seconds(contenders: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """They take turns, after a round to warm up, so that a drifting machine affects all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, contender in contenders.items():
            start = time.perf_counter()
            contender()
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times[1:]) for name, times in seconds.items()}
