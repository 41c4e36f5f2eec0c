"""Commands that make a new study."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from cli.commands.options import (
    HERE,
    open_study,
)


class DemoKind(StrEnum):
    cells = "cells"
    slides = "slides"
    immune = "immune"
    lung = "lung"
    all = "all"


def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Default: ./demo")] = None,
    study: Annotated[Path, typer.Option(metavar="DIR", help="The same as DIR.")] = Path("demo"),
    kind: Annotated[DemoKind, typer.Option(help="The data that it has.")] = DemoKind.cells,
) -> None:
    """Write a simulated study and run it."""
    from cli import workflow
    from cli.demo.kinds import DEMOS

    DEMOS[kind](folder or study)
    workflow.run(open_study(folder or study), None)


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
