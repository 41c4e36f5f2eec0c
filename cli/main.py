"""The command line. Each command imports what it needs, so that `--help` is instant."""

import sys
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.messages import show_messages
from warehouse.errors import StudyError

if TYPE_CHECKING:
    from warehouse.study import Study

app = typer.Typer(
    help="From cell tables and a clinical table to a cross-validated signature, judged against TNM stage.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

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


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"


class DemoKind(StrEnum):
    cells = "cells"
    slides = "slides"
    immune = "immune"
    lung = "lung"
    all = "all"


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Default: ./demo")] = None,
    study: Annotated[Path, typer.Option(metavar="DIR", help="The same as DIR.")] = Path("demo"),
    kind: Annotated[DemoKind, typer.Option(help="The data that it has.")] = DemoKind.cells,
) -> None:
    """Write a simulated study and run it."""
    from cli import workflow
    from cli.demo.kinds import DEMOS

    DEMOS[kind](folder or study)
    workflow.run(_open(folder or study), None)


@app.command()
def init(
    clinical: Annotated[Path, typer.Option(metavar="FILE", help="The clinical table.")],
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The new study's folder.")] = None,
    cells: Annotated[str | None, typer.Option(metavar="GLOB", help="The cell tables. Quote a pattern.")] = None,
    slides: Annotated[str | None, typer.Option(metavar="GLOB", help="H&E slides.")] = None,
    regions: Annotated[str | None, typer.Option(metavar="GLOB", help="The slides' tumour regions.")] = None,
    mutations: Annotated[str | None, typer.Option(metavar="GLOB", help="MAF files, or a matrix.")] = None,
    expression: Annotated[str | None, typer.Option(metavar="FILE", help="Genes by samples, or the reverse.")] = None,
    gene_sets: Annotated[str | None, typer.Option(metavar="FILE", help="In GMT.")] = None,
    signature: Annotated[str | None, typer.Option(metavar="FILE", help="Genes by immune cell types.")] = None,
    scans: Annotated[str | None, typer.Option(metavar="GLOB", help="CT volumes, or folders of DICOM files.")] = None,
    masks: Annotated[str | None, typer.Option(metavar="GLOB", help="The scans' tumour masks, or RTSTRUCTs.")] = None,
    lung: Annotated[bool, typer.Option("--lung", help="The scans are of chests: make lung graphs.")] = False,
    study: Annotated[Path, typer.Option(metavar="DIR", help="The same as DIR.")] = HERE,
) -> None:
    """Look at your files and write a study.yml for them."""
    from cli.starter import start_study
    from cli.starter_files import MoreFiles

    more = MoreFiles(slides, regions, mutations, expression, gene_sets, signature, scans, masks, lung)
    start_study(folder or study, clinical, cells, more)


@app.command()
def build(ray: Ray = None, gpus_per_task: Gpus = None, study: StudyFolder = HERE) -> None:
    """Read new or changed files, check them and build the warehouse."""
    from cli import workflow

    with _tasks(ray, gpus_per_task):
        workflow.build_with_scores(_open(study))


@app.command()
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

    with _tasks(ray, gpus_per_task):
        workflow.train(_open(study), models or [], endpoint, _overrides(settings, first_fold))


@app.command()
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

    ranges = _pairs(search, "--search", "ratio=0.3..0.8")
    with _tasks(ray, gpus_per_task):
        workflow.tune(_open(study), model, endpoint, _overrides(settings, first_fold), ranges, trials)


@app.command()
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

    analyses.explain(_open(study), model, endpoint, patient or [])


@app.command()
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

    with _tasks(ray, gpus_per_task):
        analyses.ablate(_open(study), model, endpoint, seeds)


@app.command()
def framelets(
    feature: Annotated[list[str] | None, typer.Option(metavar="NAME", help="To map. Repeatable.")] = None,
    image: Annotated[list[str] | None, typer.Option(metavar="ID", help="Default: three typical survivors'.")] = None,
    levels: Annotated[int, typer.Option(min=1, max=6, metavar="N", help="High-pass bands.")] = 2,
    endpoint: EndpointName = None,
    study: StudyFolder = HERE,
) -> None:
    """Split the cell features into low- and high-pass bands."""
    from cli import analyses

    analyses.framelets(_open(study), endpoint, feature or [], image or [], levels)


@app.command()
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
    study: StudyFolder = HERE,
) -> None:
    """Score new patients with a run's final model."""
    from cli import analyses
    from models_ml.new_files import NewFiles

    tables = _pairs(features, "--features", "genes=new.csv")
    files = NewFiles(
        cells, samples, clinical, tables, microns_per_pixel, slides, regions, scans, masks, lobes, expression
    )
    analyses.predict(_open(study), model, endpoint, files, output)


@app.command()
def run(endpoint: EndpointName = None, ray: Ray = None, gpus_per_task: Gpus = None, study: StudyFolder = HERE) -> None:
    """Build, train the study's models and report, skipping what is up to date."""
    from cli import workflow

    with _tasks(ray, gpus_per_task):
        workflow.run(_open(study), endpoint)


@app.command()
def report(study: StudyFolder = HERE) -> None:
    """Write report/index.html, and each figure and table as a file."""
    from cli import workflow

    workflow.report(_open(study))


@app.command()
def sql(
    query: str, output_format: Annotated[Format, typer.Option("--format")] = Format.table, study: StudyFolder = HERE
) -> None:
    """Query the warehouse, read-only."""
    from cli.query import print_query

    print_query(_open(study), query, output_format)


@app.command()
def models(study: StudyFolder = HERE) -> None:
    """List the models and their settings."""
    from cli.console import print_models
    from models_ml.outside import load_plugins

    load_plugins(study if (study / "study.yml").exists() else None)
    print_models()


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, study: StudyFolder = HERE) -> None:
    """Open MLflow's UI for this study, on 127.0.0.1."""
    from cli.mlflow_ui import serve

    serve(_open(study), port)


def _pairs(texts: list[str] | None, option: str, example: str) -> dict[str, str]:
    pairs = {}
    for text in texts or []:
        key, _, value = text.partition("=")
        if not value.strip():
            raise StudyError(f"{option} takes KEY=VALUE, such as {example}, not {text!r}.")
        pairs[key.strip()] = value.strip()
    return pairs


def _overrides(settings: list[str] | None, first_fold: bool) -> dict[str, str]:
    return ({"first_fold_only": "true"} if first_fold else {}) | _pairs(settings, "--set", "width=64")


def _tasks(ray: str | None, gpus_per_task: float | None) -> AbstractContextManager[object]:
    from models_ml.execution import using

    return using(ray, gpus_per_task)


def _open(folder: Path) -> "Study":
    from warehouse.study import Study

    return Study(folder)


def main() -> None:
    show_messages()
    try:
        app()
    except StudyError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Mend that and run the command again; it will resume.")
