"""Give each of a study's slides its table of nuclei and its overlay, unless it has them already."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from models_ml.execution.resources import cores
from models_ml.extractors.jobs import Job, run_jobs
from models_ml.extractors.pictures import show_pictures
from warehouse.config.tissue import SlideSource
from warehouse.extras import require_extra
from warehouse.loading.inventory import Inventory
from warehouse.loading.slides import SlideFile, companions
from warehouse.readers.files import bare_name
from warehouse.storage import remove
from warehouse.study import Study

log = logging.getLogger("oncomart")

_MOST_THREADS = 8  # As many as a scan can keep busy.


def extract_nuclei(study: Study) -> None:
    """A slide that fails does not stop the others."""
    with study.lock():
        inventory = Inventory(study)
        inventory.remember_digests()
        slides = inventory.slides
        new = sum(not slide.nuclei.exists() for slide in slides)
        try:
            if new:
                require_extra("slides", "Reading slides")
                jobs = [_job(slide, study.config.nuclei.max_area_um2) for slide in slides]
                run_jobs(jobs, "Finding nuclei", "slides", threads=min(cores(), _MOST_THREADS))
        finally:
            pictures = [(bare_name(slide.label), slide.nuclei.with_suffix(".jpg")) for slide in slides]
            show_pictures(study.report / "overlays", "overlay", pictures)
        if new:
            log.info("Slides: %d read, %d unchanged. Check them in report/overlays.", new, len(slides) - new)


def _job(slide: SlideFile, max_area_um2: float) -> Job:
    if not slide.nuclei.exists():
        remove(slide.nuclei.parent)
    work = partial(_extract, slide.nuclei.name, slide.source, max_area_um2)
    files = [slide.path, *companions(slide.path)]
    return Job(slide.label, work, {"files": files, "regions": slide.regions}, slide.nuclei.parent)


def _extract(
    name: str, source: SlideSource, max_area_um2: float, folder: Path, files: Sequence[Path], regions: Path | None
) -> None:
    from models_ml.extractors.nuclei.area import Area
    from models_ml.extractors.nuclei.overlay import draw_overlay
    from models_ml.extractors.nuclei.scan import Scan
    from models_ml.extractors.nuclei.slide import open_slide

    with open_slide(files[0], source.microns_per_pixel) as slide:
        scan = Scan(slide, Area(slide, regions, source.tumour_classes))
        nuclei = scan.nuclei(max_area_um2)
        overlay = draw_overlay(scan, nuclei, max_area_um2)
    overlay.save((folder / name).with_suffix(".jpg"), "JPEG", quality=85, subsampling=0)
    nuclei.to_parquet(folder / name, index=False)
