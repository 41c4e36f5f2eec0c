"""A study's scans: whose each is, where its tumour is, and the folders that its measurements go to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from warehouse.config.scans import ScanSource
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import Match, Roster
from warehouse.loading.scan_files import Volume, find_outlines, find_scans, pair
from warehouse.readers.boxes import Box, read_boxes
from warehouse.readers.cores import Position
from warehouse.readers.names import fold
from warehouse.readers.samples import SampleMap
from warehouse.storage import digest
from warehouse.study import Study

METHOD = 1
"""Raise it with any change to what the extractors measure, so that scans are read again. Upgrades alone keep them."""


@dataclass(frozen=True)
class Owned:
    volume: Volume
    patient_id: str | None
    excluded_because: str | None


@dataclass(frozen=True)
class Scan:
    patient_id: str
    label: str
    files: list[Path]
    content: str
    mask: Path | None
    mask_labels: list[str]
    box: Box | None
    lobes: Path | None
    radiomics: Path | None
    lung: Path | None
    """Each of these two folders is named after all that decides its content."""


def plan_scans(study: Study, inventory: Inventory, roster: Roster) -> tuple[list[Scan], list[Owned]]:
    """The scans that are used, one for each patient, and those that are left out."""
    scans, unused = [], []
    for source in study.config.scans:
        found = owned_scans(source, inventory, roster)
        if all(each.excluded_because for each in found):
            raise StudyError(
                f"None of the scans in {source.path!r} is used ({found[0].excluded_because}): "
                f"{listing((each.volume.label for each in found), 3)}. Name each file or folder after its patient, or "
                "give `samples`, a table of image and patient."
            )
        scans += _outlined(study, inventory, source, found, roster)
        unused += [each for each in found if each.excluded_because]
    _require_one_each([(scan.patient_id, scan.label) for scan in scans])
    first: dict[str, Scan] = {}
    for scan in scans:
        # One scan under two IDs would be in training and in the test at once.
        if (other := first.setdefault(scan.content, scan)) is not scan:
            raise StudyError(
                f"{other.label} and {scan.label} are the same scan, but of the patients {other.patient_id!r} and "
                f"{scan.patient_id!r}. Remove the wrong one, or list it under `skip` in study.yml."
            )
    return scans, unused


def owned_scans(source: ScanSource, inventory: Inventory, roster: Roster) -> list[Owned]:
    volumes = find_scans(source, inventory.scan_files, inventory.path("."))
    samples = source.samples and SampleMap(inventory.path(source.samples.path), source.samples, None)
    found = []
    skipped = {fold(Path(name).as_posix()): name for name in source.skip}
    unmet = dict(skipped)
    for volume in volumes:
        if samples:
            sample = samples.find(Position(volume.label, [volume.label, *volume.names], [], [], ""))
            typed = [sample.patient] if sample and sample.patient else []
            reason = sample.excluded_because if sample else "not in the table of samples"
        else:
            typed, reason = volume.names, None
        match = _one_patient(volume, typed, source, roster)
        if match:
            reason = reason or (match.excluded_because if match.is_known else "patient is not in the clinical table")
        if not volume.may_be_ct:
            reason = "DICOM files with no CT slices"
        folders = [folder.as_posix() for folder in Path(volume.label).parents]
        for name in {*map(fold, [*volume.spellings, *folders, *typed, match.patient_id if match else ""])} & {*skipped}:
            reason = "listed under `skip`"
            unmet.pop(name, None)
        found.append(Owned(volume, match.patient_id if match else None, reason))
    if unmet:
        raise StudyError(f"study.yml, scans > skip: there is no scan {listing(unmet.values())} in {source.path!r}.")
    return found


def _one_patient(volume: Volume, names: Sequence[str], source: ScanSource, roster: Roster) -> Match | None:
    matches = [roster.match(name, source.cohort) for name in names]
    known = {match.patient_id: match for match in matches if match.is_known}
    if len(known) > 1:
        raise StudyError(
            f"The path of {volume.label} names more than one patient: {listing(known)}. Under `scans` in study.yml, "
            "narrow `path`, or give `samples`, a table of image and patient."
        )
    return next(iter(known.values()), matches[-1] if matches else None)


def _outlined(
    study: Study, inventory: Inventory, source: ScanSource, found: Sequence[Owned], roster: Roster
) -> list[Scan]:
    config = study.config
    used = {each.volume.label: (each.volume, str(each.patient_id)) for each in found if not each.excluded_because}
    _require_one_each([(patient, label) for label, (_, patient) in used.items()])

    def outlines(pattern: str | None, noun: str) -> dict[str, str]:
        if not pattern:
            return {}
        candidates = find_outlines(pattern, inventory.scan_files[pattern], study.root)
        # A scan that is left out may have an outline of its own, or share its name with the one that is used.
        of_all, of_used = (
            pair(volumes, candidates)
            for volumes in (
                [each.volume for each in found if each.volume.may_be_ct],
                [volume for volume, _ in used.values()],
            )
        )
        others = {each.label for label, own in of_all.items() if label not in used for each in own}
        fitting = {
            label: of_all[label] or [each for each in of_used[label] if each.label not in others] for label in used
        }
        if bare := [label for label, own in fitting.items() if not own]:
            raise StudyError(
                f"No file in {pattern!r} is named after the scan {listing(bare)}, or lies in a folder that is. Add "
                f"its {noun}, or list the scan under `skip` in study.yml."
            )
        for label, own in fitting.items():
            named = None if source.samples else _one_patient(own[0], own[0].names, source, roster)
            if len(own) > 1 or (named and named.is_known and named.patient_id != used[label][1]):
                raise StudyError(
                    f"Which is the {noun} of {label}? Its path fits {listing(each.label for each in own)}. Narrow the "
                    f"pattern {pattern!r}, so that each scan has one, with its name."
                )
        return {label: own[0].label for label, own in fitting.items()}

    masks, lobes = outlines(source.masks, "tumour mask"), outlines(source.lobes, "mask of lobes")
    boxes = _boxes(inventory, source, used, roster)
    of_radiomics = config.radiomics.model_dump(mode="json")
    of_lung = config.lung and config.lung.model_dump(mode="json", exclude={"encoder_weights", "lobe_weights"})
    scans = []
    for label, (volume, patient) in used.items():
        box = boxes.get(label)
        mask, own_lobes = (inventory.content(each[label]) if each else None for each in (masks, lobes))
        image = digest(sorted(map(inventory.content, volume.files)))
        content = [METHOD, image, mask, source.mask_labels, box]
        radiomics, lung = digest([content, of_radiomics]), digest([content, own_lobes, of_lung, inventory.weights])
        scans.append(
            Scan(
                patient,
                label,
                list(map(inventory.path, volume.files)),
                image,
                inventory.path(masks[label]) if masks else None,
                source.mask_labels,
                box,
                inventory.path(lobes[label]) if lobes else None,
                study.internal / "radiomics" / radiomics if source.has_radiomics else None,
                study.internal / "lung" / lung if config.lung else None,
            )
        )
    return scans


def _boxes(
    inventory: Inventory, source: ScanSource, used: Mapping[str, tuple[Volume, str]], roster: Roster
) -> dict[str, Box]:
    """By scan. Scans and patients may both be numbered, so the one is never taken for the other."""
    if not source.boxes:
        return {}
    named_after, boxes = read_boxes(inventory.path(source.boxes.path), source.boxes)
    owners: dict[str, set[str]] = {}
    for label, (volume, patient) in used.items():
        for name in [patient] if named_after == "patient" else volume.spellings:
            owners.setdefault(fold(name), set()).add(label)
    found: dict[str, Box] = {}
    for name, box in boxes.items():
        key = roster.match(name, source.cohort).patient_id if named_after == "patient" else name
        labels = sorted(owners.get(fold(key), []))
        if len(labels) > 1:
            raise StudyError(f"{source.boxes.path}: {name!r} fits the scans {listing(labels)}. Give the scan's path.")
        if labels and found.setdefault(labels[0], box) != box:
            raise StudyError(f"{source.boxes.path} has more than one box for {labels[0]}. Keep one.")
    if bare := [label for label in used if label not in found]:
        raise StudyError(
            f"{source.boxes.path}, which names each {named_after}, has no box for {listing(bare)}. Add it, or list "
            "the scan under `skip` in study.yml."
        )
    return found


def _require_one_each(patients_and_labels: Sequence[tuple[str, str]]) -> None:
    first: dict[str, str] = {}
    for patient, label in patients_and_labels:
        if patient in first:
            raise StudyError(
                f"Patient {patient!r} has more than one scan: {listing([first[patient], label])}. Under `scans` in "
                "study.yml, narrow `path`, or list the others under `skip`."
            )
        first[patient] = label
