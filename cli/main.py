"""The command line."""

import sys

import typer

from cli.commands import applying, running, starting, viewing
from cli.messages import show_messages
from warehouse.errors import StudyError

app = typer.Typer(
    help="From cell tables and a clinical table to a cross-validated signature, judged against TNM stage.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    starting.demo, starting.init,
    running.build, running.train, running.tune,
    applying.explain, applying.ablate, applying.framelets, applying.predict,
    running.run, running.report,
    viewing.sql, viewing.models, viewing.ui,
):  # fmt: skip
    app.command()(command)


def main() -> None:
    show_messages()
    try:
        app()
    except StudyError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" at {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Mend that and run the command again; it will resume.")
