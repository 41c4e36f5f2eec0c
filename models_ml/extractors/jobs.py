"""Extract many files, each by itself. One that fails is named and does not stop the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from models_ml.execution.resources import Needs, cores
from warehouse.errors import StudyError
from warehouse.storage import replacing

if TYPE_CHECKING:
    from models_ml.execution.workers import Worker

_MOST_NAMED = 20


@dataclass(frozen=True)
class Job:
    """`work(folder, **inputs)` reads only `inputs`, and writes only in `folder`, which then becomes `target`."""

    label: str
    work: Callable[..., None]
    """A function of a module, or a `partial` of one, so that another process can run it."""
    inputs: Mapping[str, Path | Sequence[Path] | None]
    target: Path
    results: Sequence[str]
    """The files that it writes. If one is deleted, the job is done again."""


def is_complete(folder: Path, results: Sequence[str]) -> bool:
    return all((folder / name).exists() for name in results)


def run_jobs(jobs: Sequence[Job], description: str, noun: str, *, uses_torch: bool = False, threads: int = 1) -> int:
    """Those whose results are not all there. Returns how many they were.

    A job has `threads` cores; one that `uses_torch` has them all, or a GPU. An input may be a folder, and files that
    belong together must be one sequence: on another machine, nothing else lies beside them.
    """
    new = list({job.target: job for job in jobs if not is_complete(job.target, job.results)}.values())
    if not new:
        return 0
    from models_ml.execution.tasks import Task, run_tasks

    failed: dict[Path, str] = {}

    def drive(job: Job, worker: "Worker") -> None:
        try:
            with replacing(job.target) as unfinished:
                unfinished.mkdir()
                worker.call(job.work, unfinished, job.inputs)
        except StudyError as error:
            failed[job.target] = str(error)
        bar.update()

    needs = Needs(max(map(_input_bytes, new)), uses_torch=uses_torch, can_use_gpu=uses_torch)
    threads = cores() if uses_torch else threads
    with tqdm(desc=description, total=len(new), disable=None, leave=False, delay=0.5) as bar:
        run_tasks([Task(job.label, partial(drive, job), threads) for job in new], needs)
    refuse_failures([f"{job.label}: {failed[job.target]}" for job in new if job.target in failed], len(jobs), noun)
    return len(new)


def refuse_failures(failures: Sequence[str], total: int, noun: str) -> None:
    if failures:
        rest = [f"and {len(failures) - _MOST_NAMED:,} more"] * (len(failures) > _MOST_NAMED)
        head = f"{len(failures):,} of {total:,} {noun} could not be read:"
        tail = f"Mend or remove them and run the command again. Finished {noun} are kept, and will not be redone."
        raise StudyError("\n  ".join([head, *failures[:_MOST_NAMED], *rest]) + f"\n{tail}")


def _input_bytes(job: Job) -> int:
    paths = [path for each in job.inputs.values() for path in ([each] if isinstance(each, Path) else each or [])]
    files = (file for path in paths for file in (path.rglob("*") if path.is_dir() else [path]))
    return sum(file.stat().st_size for file in files if file.is_file())
