"""Commands that look into a trained model or its graphs, or apply it to new patients."""

from pathlib import Path
from typing import Annotated

import typer

from cli.commands.options import HERE, EndpointName, Gpus, Ray, StudyFolder, TrainedModel, open_study, pairs, tasks_on


def explain(
    model: TrainedModel = "signature",
    patient: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Draw their tissue's risk. Repeatable.")
    ] = None,
    endpoint: EndpointName = None,
    study: StudyFolder = HERE,
) -> None:
    """Show which features drive a model, and where a patient's risk lies."""
    from cli import analyses

    analyses.explain(open_study(study), model, endpoint, patient or [])


def ablate(
    model: TrainedModel = "signature",
    seeds: Annotated[int, typer.Option(min=1, max=100, metavar="N")] = 5,
    endpoint: EndpointName = None,
    ray: Ray = None,
    gpus_per_task: Gpus = None,
    study: StudyFolder = HERE,
) -> None:
    """Retrain a model without each marker, and with the cells shuffled."""
    from cli import analyses

    with tasks_on(ray, gpus_per_task):
        analyses.ablate(open_study(study), model, endpoint, seeds)


def framelets(
    feature: Annotated[list[str] | None, typer.Option(metavar="NAME", help="To map. Repeatable.")] = None,
    image: Annotated[list[str] | None, typer.Option(metavar="ID", help="Default: three typical survivors'.")] = None,
    levels: Annotated[int, typer.Option(min=1, max=6, metavar="N", help="High-pass bands.")] = 2,
    endpoint: EndpointName = None,
    study: StudyFolder = HERE,
) -> None:
    """Split the cell features into low- and high-pass bands."""
    from cli import analyses

    analyses.framelets(open_study(study), endpoint, feature or [], image or [], levels)


def predict(
    model: TrainedModel = "signature",
    cells: Annotated[str | None, typer.Option(metavar="GLOB", help="The new cell tables. Quote a pattern.")] = None,
    slides: Annotated[str | None, typer.Option(metavar="GLOB", help="The new slides.")] = None,
    regions: Annotated[str | None, typer.Option(metavar="GLOB", help="Their tumour regions.")] = None,
    scans: Annotated[str | None, typer.Option(metavar="GLOB", help="The new scans.")] = None,
    masks: Annotated[str | None, typer.Option(metavar="GLOB", help="Their tumour masks, or table of boxes.")] = None,
    lobes: Annotated[str | None, typer.Option(metavar="GLOB", help="Their masks of lobes.")] = None,
    expression: Annotated[str | None, typer.Option(metavar="FILE", help="Their expression.")] = None,
    samples: Annotated[str | None, typer.Option(metavar="FILE", help="Whose each new image is.")] = None,
    microns_per_pixel: Annotated[
        float | None, typer.Option(min=1e-6, metavar="X", help="Default: the study's.")
    ] = None,
    clinical: Annotated[str | None, typer.Option(metavar="FILE", help="Their stage and covariates.")] = None,
    features: Annotated[list[str] | None, typer.Option(metavar="SET=FILE", help="Or a score's. Repeatable.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: a CSV file in predictions/.")] = None,
    endpoint: EndpointName = None,
    ray: Ray = None,
    gpus_per_task: Gpus = None,
    study: StudyFolder = HERE,
) -> None:
    """Score new patients with a run's final model."""
    from cli import analyses
    from models_ml.new_files import NewFiles

    tables = pairs(features, "--features", "genes=new.csv")
    files = NewFiles(
        cells, samples, clinical, tables, microns_per_pixel, slides, regions, scans, masks, lobes, expression
    )
    with tasks_on(ray, gpus_per_task):
        analyses.predict(open_study(study), model, endpoint, files, output)
