"""Put what was read through the expectations. Any failure stops the load."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd

from expectations import suites
from expectations.validation import Finding, Validator
from warehouse.config.clinical import DAYS_PER_UNIT, Cohort, Endpoint
from warehouse.config.study import Config
from warehouse.errors import StudyError, listing
from warehouse.loading import own_checks
from warehouse.loading.inventory import Inventory
from warehouse.loading.patient_tables import LoadedTable
from warehouse.loading.profile import MAX_IMAGE_CELLS, MAX_NEIGHBOURS
from warehouse.loading.refusal import LoadRefused
from warehouse.loading.roster import participant
from warehouse.loading.tissue import Tissue
from warehouse.readers.clinical import Clinical
from warehouse.readers.names import status_form

_MOST_MESSAGES = 10
_FEWEST_FOR_TIMES = 3


def check_everything(
    config: Config,
    inventory: Inventory,
    clinical: Mapping[str, Clinical],
    tissue: Tissue,
    tables: Sequence[LoadedTable],
) -> list[Finding]:
    validator = Validator()
    findings = [
        finding for cohort in config.clinical for finding in _cohort(validator, cohort, clinical[cohort.cohort])
    ]
    patients = pd.concat(
        pd.DataFrame({"patient_id": cohort.id_prefix + frame["patient_id"], "place": frame["place"]}).assign(
            participant=frame["patient_id"].map(participant)
        )
        for cohort in config.clinical
        for frame in [clinical[cohort.cohort].patients.dropna(subset="patient_id").drop_duplicates("patient_id")]
    )
    patients["match_id"] = patients["patient_id"].str.lower()
    shown = patients.assign(place=patients["place"] + ": " + patients["patient_id"]).sort_values("match_id")
    if len(config.clinical) > 1:
        findings += validator.validate("cohorts", shown, suites.cohorts())
    if patients["participant"].notna().any():
        findings += validator.validate("TCGA barcodes", shown, suites.barcodes())
    images = tissue.images
    used = images[images["excluded_because"].isna()]
    if len(used):
        findings += _images(validator, config, used)
    for cells in (each for each in inventory.cell_tables if each.source.expectations):
        findings += own_checks.check_cells(validator, cells, tissue.bundles.stored[cells.key])
    for kind, name in dict.fromkeys((table.kind, table.source.name) for table in tables):
        rows = pd.concat(table.used for table in tables if (table.kind, table.source.name) == (kind, name))
        ids = rows["patient_id"].map(str.lower, na_action="ignore")
        rows = rows.assign(patient_id=ids).sort_values("patient_id", kind="stable")
        findings += validator.validate(f"{kind}: {name}", rows, suites.patient_table()) if len(rows) else []

    if messages := [finding.message for finding in findings if finding.rows_failed]:
        rest = [f"{len(messages) - _MOST_MESSAGES:,} more checks fail."] * (len(messages) > _MOST_MESSAGES)
        raise LoadRefused("\n\n".join([*messages[:_MOST_MESSAGES], *rest]), [asdict(each) for each in findings])
    _require_overlap(patients, images)
    for table in tables:
        if not table.used["is_known"].any():
            raise StudyError(
                f"None of the patients in {table.source.path} is in the clinical table.\n"
                f"  It has {listing(table.patients['typed'])}.\n"
                f"  The clinical table has {listing(patients['patient_id'])}.\n"
                "Check the `patient:` column of each in study.yml."
            )
    known = set(patients["match_id"])
    if unknown := [each for each in config.validation.test_patients if each.lower() not in known]:
        raise StudyError(f"study.yml, validation > test_patients: the clinical table has no {listing(unknown)}.")
    return findings


def _cohort(validator: Validator, cohort: Cohort, clinical: Clinical) -> list[Finding]:
    findings = validator.validate(
        cohort.path,
        clinical.patients.sort_values("patient_id", kind="stable"),
        suites.patient_table(),
        {"patient_id": cohort.patient},
    )
    if treatment := cohort.treatment:
        listed = [status_form(value) for value in [*treatment.treated_values, *treatment.untreated_values]]
        headers = {"treatment": treatment.column}
        findings += validator.validate(cohort.path, clinical.patients, suites.treatment(listed), headers)
    checked: list[Endpoint] = []
    for name, endpoint in cohort.endpoints.items():
        for part, outcomes in zip(endpoint.parts, clinical.outcomes[name], strict=True):
            if part not in checked:
                findings += _endpoint(validator, cohort.path, name, part, outcomes)
                checked.append(part)
        findings += [] if endpoint.first_of else _both_kinds_timed(validator, cohort, name, clinical.outcomes[name][0])
    if cohort.expectations:
        findings += own_checks.check_frame(validator, cohort.path, clinical.checked, cohort.expectations)
    return findings


def _endpoint(validator: Validator, path: str, name: str, endpoint: Endpoint, outcomes: pd.DataFrame) -> list[Finding]:
    checks = suites.endpoint(
        name,
        list(map(status_form, [*endpoint.event_values, *endpoint.censored_values, *endpoint.unknown_values])),
        max_time=suites.MAX_FOLLOW_UP_YEARS * DAYS_PER_UNIT["years"] / DAYS_PER_UNIT[endpoint.time_unit],
    )
    headers = {
        "time": endpoint.time or f"{endpoint.end} minus {endpoint.start}",
        "censored_time": endpoint.censored_time or f"{endpoint.censored_end} minus {endpoint.start}",
        "status": endpoint.event,
    }
    # Each distinct status comes first, so that the examples show all that have to be listed.
    outcomes = outcomes.loc[outcomes["status"].duplicated().sort_values(kind="stable").index]
    return validator.validate(path, outcomes, checks, headers)


def _both_kinds_timed(validator: Validator, cohort: Cohort, name: str, outcomes: pd.DataFrame) -> list[Finding]:
    is_timed = outcomes[["time", "censored_time"]].notna().any(axis=1)
    kinds = is_timed.groupby(outcomes["event"]).agg(["size", "sum"]).query(f"size >= {_FEWEST_FOR_TIMES}")
    places = [
        f"{cohort.path}: all {size:,} {'events' if event else 'censored patients'}"
        for event, size in kinds["size"].items()
    ]
    frame = pd.DataFrame({"timed": kinds["sum"].to_numpy(), "place": places})
    return validator.validate(cohort.path, frame, suites.timed(name)) if len(frame) else []


def _images(validator: Validator, config: Config, images: pd.DataFrame) -> list[Finding]:
    lengths = images[["extent", "crowding", "spacing"]].astype(float).mul(images["microns_per_unit"], axis=0)
    frame = lengths.add_suffix("_um").assign(
        place=images["source_file"] + ", image " + images["image"].map(repr),
        cell_count=images["cell_count"],
        doubled=images["doubled"].astype(float).where(images["check_spacing"]),
        # Two images of a few cells can be alike by chance, unless they come from the same bytes.
        content=images["content"].where(images["cell_count"] >= 10, images["raw_image_key"].astype(str)),
        identity=(images["patient_id"].str.lower() + "/" + images["image"]).where(
            images["is_named"] & (images.groupby(["patient_id", "image"])["source_file"].transform("nunique") > 1)
        ),
    )
    checks = suites.images(config.graphs.radius_um, MAX_IMAGE_CELLS, MAX_NEIGHBOURS)
    findings = validator.validate("cell tables", frame.sort_values("content"), checks)

    typical = frame["spacing_um"][images["check_spacing"]].groupby(images["source_path"]).median().dropna()
    if len(typical):
        places = [f"{path}, where they are {spacing:.3g} µm apart" for path, spacing in typical.items()]
        findings += validator.validate("cell tables", typical.reset_index().assign(place=places), suites.spacing())
    return findings


def _require_overlap(patients: pd.DataFrame, images: pd.DataFrame) -> None:
    for path, entry in images.groupby("source_path"):
        if not entry[["cell_count", "filtered_count"]].to_numpy().any():
            raise StudyError(f"{path!r} has no cell with coordinates. Check `path`, `x` and `y` in study.yml.")
        if not entry["is_known"].any():
            found = entry["patient_id"].dropna().unique()
            have = f"the patients {listing(found)}" if len(found) else f"the images {listing(entry['image'])}"
            raise StudyError(
                f"None of the cells in {path!r} belongs to a patient of the clinical table.\n"
                f"  The cell tables have {have}.\n"
                f"  The clinical table has {listing(patients['patient_id'])}.\n"
                "In study.yml, name the cell tables' `patient:` column, or give `samples:`, a table of image "
                "and patient. With neither, a file's name is taken as its patient."
            )
        if entry["excluded_because"].notna().all():
            reasons = "; ".join(f"{count:,}: {why}" for why, count in entry["excluded_because"].value_counts().items())
            raise StudyError(f"Every image in {path!r} is left out ({reasons}). Check that entry of study.yml.")
