"""Build a study, and leave a page in its report if its files are refused."""

from datetime import datetime

from warehouse.build import build as build_warehouse
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.refusal import LoadRefused
from warehouse.storage import replacing
from warehouse.study import Study


def build(study: Study, inventory: Inventory | None = None) -> bool:
    """False if the warehouse was up to date."""
    page = study.report / "data-quality.html"
    try:
        has_changed = build_warehouse(study, inventory)
    except LoadRefused as refusal:
        from cli.report.templates import render

        text = render(
            "refusal.html",
            message=str(refusal),
            findings=refusal.findings,
            has_report=(study.report / "index.html").exists(),
            made=f"{datetime.now():%Y-%m-%d %H:%M}",
        )
        with study.lock("report"), replacing(page) as partial:
            partial.write_text(text, encoding="utf-8")
        raise StudyError(f"{refusal}\nThe warehouse was left as it was. This is also in {page}") from None
    page.unlink(missing_ok=True)
    return has_changed
