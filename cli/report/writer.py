"""Put the sections together, and replace the study's report with them."""

import base64
from collections.abc import Mapping
from datetime import date
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

import matplotlib

from cli import wording
from cli.report import (
    batches,
    classification,
    cohort,
    comparison,
    cox,
    data_quality,
    drivers,
    final_models,
    genes,
    horizons,
    immune_fractions,
    immunoscore,
    kaplan_meier,
    methods,
    risk_plot,
    runs,
    scans,
    style,
    subgroups,
    tissue,
    tissue_maps,
    treatment,
)
from cli.report.figures import draw_all
from cli.report.page import Sources, cohort_label
from cli.report.templates import render
from cli.results import results
from warehouse.storage import read_json, remove, write_json
from warehouse.study import Study

_SECTIONS = (
    comparison,
    cohort,
    tissue,
    scans,
    classification,
    kaplan_meier,
    cox,
    horizons,
    subgroups,
    treatment,
    batches,
    risk_plot,
    drivers,
    tissue_maps,
    final_models,
    immunoscore,
    immune_fractions,
    genes,
    methods,
    data_quality,
    runs,
)


def write_report(study: Study, refusals: Mapping[str, str]) -> Path:
    """`refusals` says, by model, why one that was asked for is absent."""
    draft = study.internal / "report"
    with study.lock("report"):
        remove(draft)
        draft.mkdir()
        with study.connect() as connection, matplotlib.rc_context(style.SETTINGS):
            sources = Sources(study, connection, results(connection, study), draft)
            sections = [module.section(sources) for module in _SECTIONS]
        draw_all(sources.drawings, study.internal / "figures", is_simulated=study.config.simulated)
        verdicts = {
            heading: [wording.verdict(result) for result in own]
            for heading, own in groupby(sources.results, cohort_label)
        }
        page = render(
            "page.html",
            title=study.config.title or study.root.name,
            simulated=wording.SIMULATED if study.config.simulated else None,
            verdicts=verdicts,
            refusals=refusals,
            sections=[section for section in sections if section.parts],
            embedded=lambda name: base64.b64encode((draft / name).read_bytes()).decode(),
            made=f"oncomart {version('oncomart')}, {date.today().isoformat()}",
        )
        (draft / "index.html").write_text(page, encoding="utf-8")
        _publish(study, draft)
    return study.report / "index.html"


def _publish(study: Study, draft: Path) -> None:
    """Replace the files of the last report, and leave any that the user put beside them."""
    record = study.internal / "report_files.json"
    earlier = read_json(record).get("files", [])
    names = [path.relative_to(draft).as_posix() for path in sorted(draft.rglob("*")) if path.is_file()]
    write_json(record, {"files": sorted({*earlier, *names})})
    for name in names:
        (study.report / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(study.report / name)
    for name in set(earlier) - set(names):
        (study.report / name).unlink(missing_ok=True)
    write_json(record, {"files": names})
    remove(draft)
