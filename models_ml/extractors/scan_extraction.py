"""Give each of a study's scans its radiomic features and its lung graph, unless it has them already."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from models_ml.extractors.jobs import Job, is_complete, run_jobs
from models_ml.extractors.pictures import show_pictures
from warehouse.config.lung import Lung
from warehouse.config.radiomics import Radiomics
from warehouse.errors import StudyError
from warehouse.extras import require_extra
from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import read_roster
from warehouse.loading.scan_tables import LUNG_FILES, RADIOMICS_FILE
from warehouse.loading.scans import Scan, plan_scans
from warehouse.project import code_digest
from warehouse.readers.boxes import Box
from warehouse.storage import read_json, remove, write_json
from warehouse.study import Study

if TYPE_CHECKING:
    import SimpleITK

log = logging.getLogger("oncomart")


def extract_scans(study: Study, inventory: Inventory) -> None:
    """A scan that fails does not stop the others.

    Pairing scans with masks may open every DICOM file, so it is not done while the files and settings are those of
    the last time, and all that came of them is still there.
    """
    record, inputs = study.internal / "scans.json", [inventory.digest, code_digest()]
    last = read_json(record)
    if last.get("inputs") == inputs and is_complete(study.root, last["results"]):
        return
    remove(record)
    scans, _ = plan_scans(study, inventory, read_roster(study.config, inventory.path))
    results = [*_make_graphs(study, scans), *_measure_lesions(study, scans)]
    write_json(record, {"inputs": inputs, "results": [path.relative_to(study.root).as_posix() for path in results]})


def _make_graphs(study: Study, scans: Sequence[Scan]) -> list[Path]:
    """Returns every scan's files. If none is missing, the weights are not looked for, and may be gone."""
    settings, names = study.config.lung, list(LUNG_FILES.values())
    folders = [(scan, scan.lung) for scan in scans if scan.lung]
    try:
        if settings and (new := [scan for scan, folder in folders if not is_complete(folder, names)]):
            require_extra("ct", "Reading scans")
            from models_ml.extractors.lung.weights import find_weights

            weights = find_weights(settings, study.root, any(not scan.lobes for scan in new))
            jobs = [
                Job(
                    scan.label,
                    partial(_make_graph, labels=scan.mask_labels, box=scan.box, settings=settings),
                    {"files": scan.files, "mask": scan.mask, "lobes": scan.lobes, **weights},
                    folder,
                    names,
                )
                for scan, folder in folders
            ]
            made = _run(jobs, "Making lung graphs", uses_torch=True)
            log.info("Lung graphs: %d made, %d unchanged. Check them in report/lungs.", made, len(jobs) - made)
    finally:
        pictures = [(scan.patient_id, folder / LUNG_FILES["picture"]) for scan, folder in folders]
        shown = show_pictures(study.report / "lungs", "lung", pictures)
    return [*shown, *(folder / name for _, folder in folders for name in names)]


def _measure_lesions(study: Study, scans: Sequence[Scan]) -> list[Path]:
    """Returns every scan's file."""
    jobs = [
        Job(
            scan.label,
            partial(_measure, labels=scan.mask_labels, settings=study.config.radiomics),
            {"files": scan.files, "mask": scan.mask},
            scan.radiomics,
            [RADIOMICS_FILE],
        )
        for scan in scans
        if scan.radiomics
    ]
    results = [job.target / RADIOMICS_FILE for job in jobs]
    if not all(path.exists() for path in results):
        require_extra("ct", "Reading scans")
        new = _run(jobs, "Measuring lesions")
        log.info("Radiomics: %d scans measured, %d unchanged.", new, len(jobs) - new)
    return results


def _run(jobs: Sequence[Job], description: str, *, uses_torch: bool = False) -> int:
    try:
        return run_jobs(jobs, description, "scans", uses_torch=uses_torch)
    except StudyError as error:
        raise StudyError(f"{error}\nTo go on without a scan, list it under `skip`, in `scans` of study.yml.") from error


def _read(
    files: Sequence[Path], mask: Path | None, labels: Sequence[str], box: Box | None = None
) -> tuple["SimpleITK.Image", "SimpleITK.Image"]:
    from models_ml.extractors.scans.masks import box_mask, read_mask
    from models_ml.extractors.scans.volumes import read_scan

    scan = read_scan(files)
    if box:
        return scan, box_mask(scan, *box)
    assert mask
    return scan, read_mask(mask, scan, labels)


def _measure(folder: Path, files: Sequence[Path], mask: Path, labels: Sequence[str], settings: Radiomics) -> None:
    from models_ml.extractors.radiomics.features import radiomic_features

    write_json(folder / RADIOMICS_FILE, radiomic_features(*_read(files, mask, labels), settings))


def _make_graph(
    folder: Path,
    *,
    files: Sequence[Path],
    mask: Path | None,
    lobes: Path | None,
    encoder_weights: Path,
    lobe_weights: Path | None,
    labels: Sequence[str],
    box: Box | None,
    settings: Lung,
) -> None:
    from models_ml.extractors.lung.graph import write_lung_graph
    from models_ml.extractors.scans.masks import read_labels

    scan, tumour = _read(files, mask, labels, box)
    own_lobes = read_labels(lobes, scan) if lobes else None
    write_lung_graph(folder, scan, tumour, own_lobes, settings, encoder_weights, lobe_weights)
