"""Extract many files, each by itself. One that fails is named and does not stop the others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from warehouse.errors import StudyError
from warehouse.progress import progress
from warehouse.storage import replacing

_MOST_NAMED = 20


@dataclass(frozen=True)
class Job:
    """`work(folder, **inputs)` reads only `inputs`, and writes only in `folder`, which then becomes `target`."""

    label: str
    work: Callable[..., None]
    """A function of a module, or a `partial` of one, so that another process can run it."""
    inputs: Mapping[str, Path | Sequence[Path] | None]
    target: Path


def run_jobs(jobs: Sequence[Job], description: str, noun: str) -> int:
    """Those whose target is not there yet. Returns how many they were."""
    new = list({job.target: job for job in jobs if not job.target.exists()}.values())
    problems = []
    for job in progress(new, description):
        try:
            with replacing(job.target) as partial:
                partial.mkdir()
                job.work(partial, **job.inputs)
        except StudyError as error:
            problems.append(f"  {job.label}: {error}")
    if problems:
        rest = [f"  and {len(problems) - _MOST_NAMED:,} more"] * (len(problems) > _MOST_NAMED)
        head = f"{len(problems):,} of {len(jobs):,} {noun} could not be read:"
        tail = f"Mend or remove them and run the command again. Finished {noun} are kept, and will not be redone."
        raise StudyError("\n".join([head, *problems[:_MOST_NAMED], *rest, tail]))
    return len(new)
