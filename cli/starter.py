"""The `init` command: a commented study.yml for someone's files, and a list of what they must still state."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from cli import guesses
from warehouse.config import CellSource, TableFile
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import match_files
from warehouse.readers.cells import detect_format, resolve_layout
from warehouse.readers.files import bare_name, open_table
from warehouse.readers.names import fold
from warehouse.readers.table import Table

_SETTINGS = """
graphs: {radius_um: 20, tile_cells: 100}  # cells within the radius are joined; a tile has at most this many
labels: {binary: [24, 48], ternary: [12, 60]}  # months: short is an event before the first, long is beyond the second
validation: {folds: 5, repeats: 1, seed: 0}"""


class _Draft:
    def __init__(self) -> None:
        self.lines = ["# An oncomart study. Paths are absolute, or relative to this file."]
        self.to_state: list[str] = []

    def add(self, start: str, value: str | Sequence[str] | None, comment: str = "") -> None:
        """A line such as `start: value  # comment`. Without a value, the comment becomes a request."""
        if value is None:
            self.to_state.append(f"line {len(self.lines) + 1}, {start.strip(' -')}: {comment}")
            text, comment = "", f"STATE {comment}"
        else:
            text = f" {_scalar(value)}" if isinstance(value, str) else f" [{', '.join(map(_scalar, value))}]"
        self.lines.append(f"{start}:{text}" + (f"  # {comment}" if comment else ""))


def start_study(folder: Path, clinical: Path, cells: str | None) -> None:
    target = folder / "study.yml"
    if target.exists():
        raise StudyError(f"{target} exists already. Edit it, or name another folder.")
    if not clinical.is_file():
        raise StudyError(f"There is no file {clinical}.")
    draft = _Draft()
    with open_table(clinical, str(clinical), TableFile(path=str(clinical))) as table:
        patients, models = _describe_clinical(draft, table, _from_study(folder, clinical))
    if cells:
        labels = match_files(Path.cwd(), cells, {clinical.resolve()})
        with open_table(Path(labels[0]), labels[0], TableFile(path=cells)) as table:
            _describe_cells(draft, table, _from_study(folder, Path(cells)), labels, patients)
        models += ["composition", "gin-topk"]
    draft.lines += _SETTINGS.splitlines()
    draft.add("models", models, "`oncomart models` lists them all, with their settings")

    folder.mkdir(parents=True, exist_ok=True)
    target.write_text("\n".join(draft.lines) + "\n", encoding="utf-8")
    print(f"Wrote {target}. Check its columns, and which statuses count as events.")
    if draft.to_state:
        print("You still have to state:", *draft.to_state, sep="\n  ")
    print("Then run `oncomart run` in that folder.")


def _describe_clinical(draft: _Draft, table: Table, path: str) -> tuple[set[str], list[str]]:
    """Returns the patients' IDs, and the clinical models that the table allows."""
    patient = guesses.patient_column(table, is_clinical=True)
    endpoint = guesses.overall_survival(table)
    draft.lines += [f"# Columns of the clinical table: {listing(table.columns, most=60)}", "clinical:"]
    draft.add("  - path", path)
    draft.add("    patient", patient, "the column of patient IDs")
    draft.lines += ["    endpoints:  # the first is the default", "      os:"]
    draft.add("        time", endpoint.time, "the column of follow-up times; for dates, use start: and end: instead")
    if endpoint.censored_time:
        draft.add("        censored_time", endpoint.censored_time, "the times of patients without the event")
    draft.add("        unit", endpoint.unit, "days, weeks, months or years")
    draft.add("        event", endpoint.event, "the column that says how follow-up ended")
    counts = ", ".join(f"{value!r} ({count})" for value, count in endpoint.statuses.most_common(12))
    found = f"; the file has {counts}" if counts else ""
    draft.add("        event_values", endpoint.event_values or None, f"the statuses that are events{found}")
    draft.add("        censored_values", endpoint.censored_values or None, "all the other statuses")
    proposed = {fold(value) for value in [*endpoint.event_values, *endpoint.censored_values]}
    if proposed and (rest := [value for value in endpoint.statuses if fold(value) not in proposed]):
        draft.to_state.append(f"whether each of {listing(rest)} is an event or censored")

    stage, covariates = guesses.stage_columns(table), guesses.covariate_columns(table)
    if stage:
        draft.lines.append("    stage:  # with site (stomach or lung) and edition (7 or 8), T, N and M give the group")
        for part, column in stage.items():
            draft.add(f"      {part}", column)
    else:
        draft.lines.append("    # stage: {group: Stage, t: pT, n: pN, m: pM}  # none was found; each key is optional")
    draft.add("    covariates", covariates, "for the clinical model; only what was known at the start of follow-up")
    ids = table.read([patient]).text(patient).drop_null().to_pylist() if patient else []
    return set(map(fold, ids)), ["stage"] * bool(stage) + ["clinical"] * bool(covariates)


def _describe_cells(draft: _Draft, table: Table, path: str, labels: Sequence[str], patients: set[str]) -> None:
    stated: dict[str, str | None] = {"patient": guesses.patient_column(table, is_clinical=False)}
    kind = detect_format(table, CellSource(path=path))
    draft.lines.append("cells:")
    draft.add("  - path", path, f"{len(labels):,} file{'s' * (len(labels) > 1)}")
    draft.add("    format", kind)
    if kind == "generic":
        stated |= {axis: guesses.coordinate_column(table, axis) for axis in "xy"}
        stated["image"] = guesses.image_column(table, stated["patient"])
        for axis in "xy":
            draft.add(f"    {axis}", stated[axis], f"the column of {axis} coordinates")
    is_placed = kind != "generic" or (stated["x"] and stated["y"])
    layout = resolve_layout(table, CellSource.model_validate({"path": path} | stated)) if is_placed else None
    if not (layout and layout.in_microns):
        draft.add("    microns_per_pixel", None, "the pixel size of the scan, or 1 if the coordinates are microns")
    if stated.get("image"):
        draft.add("    image", stated["image"], "the column that tells images apart")
    if stated["patient"]:
        draft.add("    patient", stated["patient"], "the column of patient IDs")
    elif any(fold(bare_name(label)) in patients for label in labels):
        draft.lines.append("    # Each file's name is taken as its patient's ID.")
    else:
        draft.add(
            "    samples", None, "a table with the columns image and patient, as the file names are not patient IDs"
        )
    if layout and kind == "generic":
        draft.add("    features", [each.column for each in layout.features], "numbers that describe a cell")
        draft.add("    categories", [each.column for each in layout.categories], "classes of cell, one-hot encoded")
    elif layout:
        names = listing((each.name for each in [*layout.features, *layout.categories]), most=5)
        draft.lines.append(f"    # features: [CD8, morphology]  # left out, all are used: {names}")


def _from_study(folder: Path, path: Path) -> str:
    """Relative where the two would move together: inside the study, or beside it as the user typed it."""
    is_inside = path.resolve().is_relative_to(folder.resolve())
    if path.is_absolute() and not is_inside:
        return path.as_posix()
    return Path(os.path.relpath(path.parent.resolve() / path.name, folder.resolve())).as_posix()


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"\w[\w ./()*+-]*(?<! )", text) else "'" + text.replace("'", "''") + "'"
