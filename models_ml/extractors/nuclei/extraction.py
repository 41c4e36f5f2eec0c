"""Give each of a study's slides its table of nuclei and its overlay, unless it has them already."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from models_ml.execution.resources import cores
from models_ml.extractors.jobs import Job, run_jobs
from models_ml.extractors.nuclei import MOST_THREADS
from models_ml.extractors.pictures import show_pictures
from warehouse.config.tissue import SlideSource
from warehouse.extras import require_extra
from warehouse.loading.inventory import Inventory
from warehouse.loading.slides import SlideFile
from warehouse.readers.files import bare_name
from warehouse.study import Study

log = logging.getLogger("oncomart")


def extract_nuclei(study: Study, inventory: Inventory) -> None:
    """A slide that fails does not stop the others."""
    slides = inventory.slides
    try:
        if not all(slide.nuclei.exists() and slide.overlay.exists() for slide in slides):
            require_extra("slides", "Reading slides")
            jobs = [_job(slide, study.config.nuclei.max_area_um2) for slide in slides]
            new = run_jobs(jobs, "Finding nuclei", "slides", threads=min(cores(), MOST_THREADS))
            log.info("Slides: %d read, %d unchanged. Check them in report/overlays.", new, len(slides) - new)
    finally:
        show_pictures(study.report / "overlays", "overlay", [(bare_name(each.label), each.overlay) for each in slides])


def _job(slide: SlideFile, max_area_um2: float) -> Job:
    results = [slide.nuclei.name, slide.overlay.name]
    work = partial(_extract, results, slide.source, max_area_um2)
    return Job(slide.label, work, {"files": slide.files, "regions": slide.regions}, slide.nuclei.parent, results)


def _extract(
    results: Sequence[str],
    source: SlideSource,
    max_area_um2: float,
    folder: Path,
    files: Sequence[Path],
    regions: Path | None,
) -> None:
    from models_ml.extractors.nuclei.area import Area
    from models_ml.extractors.nuclei.overlay import draw_overlay
    from models_ml.extractors.nuclei.scan import Scan
    from models_ml.extractors.nuclei.slide import open_slide

    with open_slide(files[0], source.microns_per_pixel) as slide:
        scan = Scan(slide, Area(slide, regions, source.tumour_classes))
        nuclei = scan.nuclei(max_area_um2)
        overlay = draw_overlay(scan, nuclei, max_area_um2)
    nuclei.to_parquet(folder / results[0], index=False)
    overlay.save(folder / results[1], "JPEG", quality=85, subsampling=0)
