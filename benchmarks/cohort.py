"""The simulated cohort that the benchmarks share."""

import tempfile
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
