"""Give each of a study's slides its table of nuclei and its overlay, unless it has them already."""

import logging
import shutil
from collections import Counter

from warehouse.errors import StudyError
from warehouse.extras import require_extra
from warehouse.loading.inventory import Inventory
from warehouse.loading.slides import SlideFile
from warehouse.progress import progress
from warehouse.readers.files import bare_name
from warehouse.storage import remove, replacing
from warehouse.study import Study

log = logging.getLogger("oncomart")

_MOST_NAMED = 20


def extract_nuclei(study: Study) -> None:
    """A slide that fails does not stop the others."""
    with study.lock():
        inventory = Inventory(study)
        inventory.remember_digests()
        slides = inventory.slides
        new = [slide for slide in slides if not slide.nuclei.exists()]
        problems = []
        if new:
            require_extra("slides", "Reading slides")
        for slide in progress(new, "Finding nuclei"):
            try:
                _extract(slide, study.config.nuclei.max_area_um2)
            except StudyError as error:
                problems.append(f"  {slide.label}: {error}")
        _show_overlays(study, [slide for slide in slides if slide.nuclei.exists()])
        if problems:
            rest = [f"  and {len(problems) - _MOST_NAMED:,} more"] * (len(problems) > _MOST_NAMED)
            head = f"{len(problems):,} of {len(slides):,} slides could not be read:"
            tail = "Mend or remove them and run the command again. Finished slides are kept, and will not be redone."
            raise StudyError("\n".join([head, *problems[:_MOST_NAMED], *rest, tail]))
        if new:
            log.info("Slides: %d read, %d unchanged. Check them in report/overlays.", len(new), len(slides) - len(new))


def _extract(file: SlideFile, max_area_um2: float) -> None:
    from models_ml.extractors.nuclei.area import Area
    from models_ml.extractors.nuclei.overlay import draw_overlay
    from models_ml.extractors.nuclei.scan import Scan
    from models_ml.extractors.nuclei.slide import open_slide

    with open_slide(file.path, file.source.microns_per_pixel) as slide:
        scan = Scan(slide, Area(slide, file.regions, file.source.tumour_classes))
        nuclei = scan.nuclei(max_area_um2)
        overlay = draw_overlay(scan, nuclei, max_area_um2)
    with replacing(file.nuclei.with_suffix(".jpg")) as partial:
        overlay.save(partial, "JPEG", quality=85, subsampling=0)
    with replacing(file.nuclei) as partial:
        nuclei.to_parquet(partial, index=False)


def _show_overlays(study: Study, slides: list[SlideFile]) -> None:
    folder = study.report / "overlays"
    folder.mkdir(parents=True, exist_ok=True)
    counts = Counter(bare_name(slide.label).casefold() for slide in slides)
    pictures = {}
    for slide in slides:
        name = bare_name(slide.label)
        name += f" {slide.nuclei.stem[:8]}" if counts[name.casefold()] > 1 else ""
        pictures[folder / f"{name}.overlay.jpg"] = slide.nuclei.with_suffix(".jpg")
    for path in set(folder.glob("*.overlay.jpg")) - set(pictures):
        remove(path)
    for target, picture in pictures.items():
        if not target.exists() or target.stat().st_mtime_ns != picture.stat().st_mtime_ns:
            shutil.copy2(picture, target)
