"""`oncomart build` from CSV files, and how quickly commands start: python -m benchmarks.build [SCALE...]"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.cohort import paper_size_files
from benchmarks.timing import median_seconds
from warehouse.storage import remove

ONCOMART = str(Path(sys.executable).with_name("oncomart"))


def measure(*arguments: str, program: str = "oncomart", folder: Path | None = None) -> tuple[float, float]:
    """Seconds, and the peak resident gigabytes of the command and its children together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([Path(ONCOMART).with_name(program), *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(recursive=True)]))
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{program} {arguments[0]} failed.")
    return time.perf_counter() - start, peak / 1e9


def main(scales: list[int]) -> None:
    first = None
    for scale in scales:
        folder = paper_size_files(scale)
        for name in (".oncomart", "warehouse.duckdb"):
            remove(folder / name)
        seconds, gigabytes = measure("build", "--study", str(folder))
        first = first or seconds
        print(
            f"build, {scale}x the paper's size: {seconds:.1f} s ({seconds / first:.1f}x), {gigabytes:.2f} GB",
            flush=True,
        )

    study = ["--study", str(paper_size_files(scales[0]))]
    commands = {
        "--help": ["--help"],
        "models": ["models"],
        "sql": ["sql", "from patients", *study],
        "unchanged build": ["build", *study],
    }
    contenders = {
        name: lambda arguments=arguments: subprocess.run([ONCOMART, *arguments], check=True, capture_output=True)
        for name, arguments in commands.items()
    }
    for name, seconds in median_seconds(contenders, rounds=5).items():
        print(f"{name}: {seconds:.2f} s")


if __name__ == "__main__":
    main([int(scale) for scale in sys.argv[1:]] or [1])
