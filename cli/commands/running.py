"""Commands that build, train and report."""

from typing import Annotated

import typer

from cli.commands.options import (
    HERE,
    EndpointName,
    FirstFold,
    Gpus,
    Overrides,
    Ray,
    StudyFolder,
    open_study,
    pairs,
    tasks_on,
)


def build(ray: Ray = None, gpus_per_task: Gpus = None, study: StudyFolder = HERE) -> None:
    """Read new or changed files, check them and build the warehouse."""
    from cli import workflow

    with tasks_on(ray, gpus_per_task):
        workflow.build_with_scores(open_study(study))


def train(
    models: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...", help="Default: gin-topk.")] = None,
    endpoint: EndpointName = None,
    settings: Overrides = None,
    first_fold: FirstFold = False,
    ray: Ray = None,
    gpus_per_task: Gpus = None,
    study: StudyFolder = HERE,
) -> None:
    """Cross-validate models, then refresh the marts."""
    from cli import workflow

    with tasks_on(ray, gpus_per_task):
        workflow.train(open_study(study), models or [], endpoint, _overrides(settings, first_fold))


def tune(
    model: Annotated[str, typer.Argument(metavar="[MODEL]")] = "gin-topk",
    endpoint: EndpointName = None,
    trials: Annotated[int, typer.Option(metavar="N", help="In each fold.")] = 20,
    search: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=RANGE", help="Such as radius_um=10..40, 'width=[32,64]' or 'penalty=log 1..100'."),
    ] = None,
    settings: Overrides = None,
    first_fold: FirstFold = False,
    ray: Ray = None,
    gpus_per_task: Gpus = None,
    study: StudyFolder = HERE,
) -> None:
    """Search a model's settings inside each fold, and store it as MODEL-tuned."""
    from cli import workflow

    ranges = pairs(search, "--search", "ratio=0.3..0.8")
    with tasks_on(ray, gpus_per_task):
        workflow.tune(open_study(study), model, endpoint, _overrides(settings, first_fold), ranges, trials)


def run(endpoint: EndpointName = None, ray: Ray = None, gpus_per_task: Gpus = None, study: StudyFolder = HERE) -> None:
    """Build, train the study's models and report, skipping what is up to date."""
    from cli import workflow

    with tasks_on(ray, gpus_per_task):
        workflow.run(open_study(study), endpoint)


def report(study: StudyFolder = HERE) -> None:
    """Write report/index.html, and each figure and table as a file."""
    from cli import workflow

    workflow.report(open_study(study))


def _overrides(settings: list[str] | None, first_fold: bool) -> dict[str, str]:
    return ({"first_fold_only": "true"} if first_fold else {}) | pairs(settings, "--set", "width=64")
