"""The `init` command: a commented study.yml for someone's files, and a list of what they must still state."""

import os
from collections.abc import Sequence
from pathlib import Path

from cli import endpoint_guesses, guesses
from cli.draft import Draft
from cli.starter_files import MoreFiles, describe_more
from warehouse.config.section import TableFile
from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError, listing
from warehouse.loading.patterns import match_files
from warehouse.loading.roster import participant
from warehouse.readers import ann_data
from warehouse.readers.cores import file_names
from warehouse.readers.files import open_table
from warehouse.readers.formats import detect_format, offered_layout, open_cells
from warehouse.readers.names import fold
from warehouse.readers.table import Table

_CELL_SETTINGS = """\
graphs: {radius_um: 20, tile_cells: 100}  # cells within the radius are joined; a tile has at most this many
labels:  # in months
  binary: [24, 48]  # short is an event before the first, long is beyond the second
  ternary: [12, 60]"""
_CLOCK = {
    "time": "the column of follow-up times; for dates, use start: and end: instead",
    "censored_time": "the times of patients without the event",
    "unit": "days, weeks, months or years",
    "start": "the date from which follow-up counts",
    "end": "the date of the event",
    "censored_end": "the date on which patients without the event were last seen",
}
_CELL_OPTIONS = """\
    # markers: {Dye 2: FOXP3}  # renames
    # phenotypes: {Treg: CD3+ FOXP3+}  # cell types, from the markers' calls
    # include: {Analysis Region: [Tumor]}  # keeps only these cells
    # min_cells: 100  # leaves out images with fewer"""


def start_study(folder: Path, clinical: Path, cells: str | None, more: MoreFiles | None = None) -> None:
    target = folder / "study.yml"
    if target.exists():
        raise StudyError(f"{target} exists already. Edit it, or name another folder.")
    draft = draft_study(folder, clinical, cells, more or MoreFiles())
    folder.mkdir(parents=True, exist_ok=True)
    target.write_text(draft.text, encoding="utf-8")
    print(f"Wrote {target}. Check its columns, and which statuses count as events.")
    if draft.to_state:
        print("You still have to state:", *draft.to_state, sep="\n  ")
    print("Then run `oncomart run` in that folder.")


def draft_study(folder: Path, clinical: Path, cells: str | None, more: MoreFiles) -> Draft:
    if not clinical.is_file():
        raise StudyError(f"There is no file {clinical}.")
    draft = Draft()
    with open_table(clinical, str(clinical), TableFile(path=str(clinical))) as table:
        patients, models = _describe_clinical(draft, table, _from_study(folder, clinical))
    if cells:
        cells = _narrowed(cells, match_files(Path.cwd(), cells, {clinical.resolve()}))
        labels = match_files(Path.cwd(), cells, {clinical.resolve()})
        with open_cells(Path(labels[0]), labels[0], CellSource(path=cells)) as table:
            _describe_cells(draft, table, _from_study(folder, Path(cells)), labels, patients)
        models += ["composition", "signature"]
    describe_more(draft, more, patients, lambda path: _from_study(folder, path))
    draft.lines += ["", *(_CELL_SETTINGS.splitlines() if cells or more.slides else ["labels:"] * bool(more.scans))]
    draft.lines += ["  horizon: 60  # models of scans learn who has an event by then"] * bool(more.scans)
    draft.lines.append("validation: {folds: 5, repeats: 1, seed: 0}")
    draft.add("models", [*models, *more.models], "`oncomart models` lists them all, with their settings")
    return draft


def _describe_clinical(draft: Draft, table: Table, path: str) -> tuple[set[str], list[str]]:
    """Returns the patients' IDs, and the clinical models that the table allows."""
    patient = guesses.patient_column(table, is_clinical=True)
    draft.lines += [f"# Columns of the clinical table: {listing(table.columns, most=60)}", "clinical:"]
    draft.add("  - path", path)
    draft.add("    patient", patient, "the column of patient IDs")
    draft.lines.append("    endpoints:  # the first is the default")
    for number, (name, endpoint) in enumerate(endpoint_guesses.endpoints(table).items()):
        _describe_endpoint(draft, name, endpoint, is_optional=number > 0)

    stage, covariates = guesses.stage_columns(table), guesses.covariate_columns(table)
    if stage:
        draft.lines.append("    stage:  # with site (stomach or lung) and edition (7 or 8), T, N and M give the group")
        for part, column in stage.items():
            draft.add(f"      {part}", column)
    else:
        draft.lines.append("    # stage: {group: Stage, t: pT, n: pN, m: pM}  # none was found; each key is optional")
    draft.add("    covariates", covariates, "for the clinical model; only what was known at the start of follow-up")
    ids = table.read([patient]).text(patient).drop_null().to_pylist() if patient else []
    patients = {participant(each) or fold(each) for each in ids} | set(map(fold, ids))
    return patients, [model for model, columns in (("stage", stage), ("clinical", covariates)) if columns]


def _describe_endpoint(draft: Draft, name: str, endpoint: endpoint_guesses.EndpointGuess, *, is_optional: bool) -> None:
    """A further endpoint that is not fully known is written as comments, so that it does not hold up the first."""
    first_line, requests = len(draft.lines), len(draft.to_state)
    draft.lines.append(f"      {name}:")
    for key, value in endpoint.clock.items():
        draft.add(f"        {key}", value, _CLOCK[key])
    draft.add("        event", endpoint.event, "the column that says how follow-up ended")
    counts = ", ".join(f"{value!r} ({count})" for value, count in endpoint.statuses.most_common(12))
    found = f"; the file has {counts}" if counts else ""
    draft.add("        event_values", endpoint.event_values or None, f"the statuses that are events{found}")
    draft.add("        censored_values", endpoint.censored_values or None, "all the other statuses")
    if endpoint.unknown_values:
        draft.add("        unknown_values", endpoint.unknown_values, "these patients are left out of this endpoint")
    if (endpoint.event_values or endpoint.censored_values) and endpoint.unlisted:
        draft.to_state.append(f"whether each of {listing(endpoint.unlisted)} is an event or censored")
    if is_optional and len(draft.to_state) > requests:
        draft.lines[first_line:] = [f"      # {line[6:]}" for line in draft.lines[first_line:]]
        del draft.to_state[requests:]


def _narrowed(pattern: str, labels: Sequence[str]) -> str:
    """inForm puts summaries, maps and images beside its cell tables."""
    ending = "cell_seg_data.txt"
    tables = [label for label in labels if label.endswith(ending)]
    folders = {Path(label).parent for label in tables}
    return (folders.pop() / f"*{ending}").as_posix() if len(folders) == 1 and len(tables) < len(labels) else pattern


def _describe_cells(draft: Draft, table: Table, path: str, labels: Sequence[str], patients: set[str]) -> None:
    is_named = guesses.names_a_patient((name for label in labels for name in file_names(label)), patients)
    patient = guesses.patient_column(table, is_clinical=False)
    stated = {"patient": patient or (None if is_named else guesses.column_of_patients(table, patients))}
    kind = detect_format(table, CellSource(path=path))
    draft.lines.append("cells:")
    draft.add("  - path", path, f"{len(labels):,} file{'s' * (len(labels) > 1)}")
    draft.add("    format", kind)
    needs_axes = kind == "generic" or (kind == "anndata" and not ann_data.position_columns(table))
    if needs_axes:
        stated |= {axis: guesses.coordinate_column(table, axis) for axis in "xy"}
        stated["image"] = guesses.image_column(table, stated["patient"])
        for axis in "xy":
            draft.add(f"    {axis}", stated[axis], f"the column of {axis} coordinates")
    is_placed = not needs_axes or (stated["x"] and stated["y"])
    layout = offered_layout(table, CellSource.model_validate({"path": path} | stated)) if is_placed else None
    if not (layout and layout.in_microns):
        draft.add("    microns_per_pixel", None, "the pixel size of the scan, or 1 if the coordinates are microns")
    if stated.get("image"):
        draft.add("    image", stated["image"], "the column that tells images apart")
    if stated["patient"]:
        draft.add("    patient", stated["patient"], "the column of patient IDs")
    elif is_named:
        draft.lines.append("    # Each file's name is taken as its patient's ID.")
    else:
        draft.add(
            "    samples", None, "a table of image (or slide and spot) and patient, as file names are not patient IDs"
        )
    if layout and kind == "generic":
        draft.add("    features", [each.column for each in layout.features], "numbers that describe a cell")
        draft.add("    categories", [each.column for each in layout.categories], "classes of cell, one-hot encoded")
    elif layout:
        names = listing((each.name for each in [*layout.features, *layout.categories]), most=5)
        draft.lines.append(f"    # features: [CD8, morphology]  # left out, all are used: {names}")
    draft.lines += _CELL_OPTIONS.splitlines()


def _from_study(folder: Path, path: Path) -> str:
    """Relative where the two would move together: inside the study, or beside it as the user typed it."""
    is_inside = path.resolve().is_relative_to(folder.resolve())
    if path.is_absolute() and not is_inside:
        return path.as_posix()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()
