"""Write a simulated lung cohort."""

from pathlib import Path


def write_lung_demo(folder: Path) -> None:
    raise NotImplementedError
