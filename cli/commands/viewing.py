"""Commands that only show what is there."""

from enum import StrEnum
from typing import Annotated

import typer

from cli.commands.options import (
    HERE,
    StudyFolder,
    open_study,
)


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"


def sql(
    query: str, output_format: Annotated[Format, typer.Option("--format")] = Format.table, study: StudyFolder = HERE
) -> None:
    """Query the warehouse, read-only."""
    from cli.query import print_query

    print_query(open_study(study), query, output_format)


def models(study: StudyFolder = HERE) -> None:
    """List the models and their settings."""
    from cli.console import print_models
    from models_ml.outside import load_plugins

    load_plugins(study if (study / "study.yml").exists() else None)
    print_models()


def ui(port: Annotated[int, typer.Option(min=1, max=65535)] = 5000, study: StudyFolder = HERE) -> None:
    """Open MLflow's UI for this study, on 127.0.0.1."""
    from cli.mlflow_ui import serve

    serve(open_study(study), port)
