"""The options that commands share."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from warehouse.errors import StudyError

if TYPE_CHECKING:
    from warehouse.study import Study

StudyFolder = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
EndpointName = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the first in study.yml.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Repeatable.")]
FirstFold = Annotated[bool, typer.Option("--first-fold", help="One 64/16/20 split only.")]
TrainedModel = Annotated[str, typer.Argument(metavar="[MODEL]", help="A trained model's name, or a run's ID.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the tasks on this Ray cluster: HOST:PORT.")]
Gpus = Annotated[
    float | None, typer.Option(min=0, metavar="N", help="With --ray: GPUs for each task that can use one.")
]
HERE = Path()


def pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts or []:
        key, _, value = text.partition("=")
        if not value.strip():
            raise StudyError(f"{option} takes KEY=VALUE, such as {example}, not {text!r}.")
        pairs[key.strip()] = value.strip()
    return pairs


def tasks_on(ray: str | None, gpus_per_task: float | None) -> AbstractContextManager[object]:
    from models_ml.execution import using

    return using(ray, gpus_per_task)


def open_study(folder: Path) -> "Study":
    from warehouse.study import Study

    return Study(folder)
