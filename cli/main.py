"""The command line. Each command imports what it needs, so that `--help` is instant."""

import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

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
HERE = Path()


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"


@app.command()
def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Default: ./demo")] = None,
    study: Annotated[Path, typer.Option(metavar="DIR", help="The same as DIR.")] = Path("demo"),
) -> None:
    """Write a simulated study and run it."""
    from cli import workflow
    from cli.demo.study import write_demo

    write_demo(folder or study)
    workflow.run(_open(folder or study), None)


@app.command()
def init(
    clinical: Annotated[Path, typer.Option(metavar="FILE", help="The clinical table.")],
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="The new study's folder.")] = None,
    cells: Annotated[str | None, typer.Option(metavar="GLOB", help="The cell tables. Quote a pattern.")] = None,
    study: Annotated[Path, typer.Option(metavar="DIR", help="The same as DIR.")] = HERE,
) -> None:
    """Look at your files and write a study.yml for them."""
    from cli.starter import start_study

    start_study(folder or study, clinical, cells)


@app.command()
def build(study: StudyFolder = HERE) -> None:
    """Read new or changed files, check them and build the warehouse."""
    from cli import workflow

    workflow.build_with_scores(_open(study))


@app.command()
def train(
    models: Annotated[list[str] | None, typer.Argument(metavar="[MODEL]...", help="Default: gin-topk.")] = None,
    endpoint: EndpointName = None,
    settings: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Repeatable.")] = None,
    first_fold: Annotated[bool, typer.Option("--first-fold", help="One 64/16/20 split only.")] = False,
    study: StudyFolder = HERE,
) -> None:
    """Cross-validate models, then refresh the marts."""
    from cli import workflow

    overrides = {"first_fold_only": "true"} if first_fold else {}
    for setting in settings or []:
        key, _, value = setting.partition("=")
        if not value:
            raise StudyError(f"--set takes KEY=VALUE, such as width=64, not {setting!r}.")
        overrides[key.strip()] = value.strip()
    workflow.train(_open(study), models or [], endpoint, overrides)


@app.command()
def run(endpoint: EndpointName = None, study: StudyFolder = HERE) -> None:
    """Build, train the study's models and report, skipping what is up to date."""
    from cli import workflow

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

    print_models()


@app.command()
def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, study: StudyFolder = HERE) -> None:
    """Open MLflow's UI for this study, on 127.0.0.1."""
    from cli.mlflow_ui import serve

    serve(_open(study), port)


def _open(folder: Path) -> "Study":
    from warehouse.study import Study

    return Study(folder)


def main() -> None:
    log = logging.getLogger("oncomart")
    log.addHandler(logging.StreamHandler(sys.stdout))
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except StudyError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Mend that and run the command again; it will resume.")
