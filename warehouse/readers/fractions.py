"""Immune fractions as CIBERSORT, CIBERSORTx, TIMER2, IOBR and our own deconvolution write them."""

import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from warehouse.config.tables import FeatureSource
from warehouse.errors import StudyError, listing, suggestion
from warehouse.readers.cell_types import CELL_WORD, LM22, cell_key, method_name, split_method
from warehouse.readers.files import open_table
from warehouse.readers.gene_matrix import ROW_NAMES, read_block, with_row_names
from warehouse.readers.names import fold, matches_pattern, skeleton
from warehouse.readers.patient_values import PatientValues, read_values, why_not_by_name, why_unused
from warehouse.readers.table import Table

_FIT = {
    "pvalue": "p_value",
    "pval": "p_value",
    "correlation": "correlation",
    "pearsoncorrelation": "correlation",
    "rmse": "rmse",
    "signaturegenes": "signature_genes",
}
_SUM = re.compile(r"absolutescore|(immune|stroma|microenvironment)score$")
_NO_PERMUTATIONS = 9999
_LM22 = {cell_key(name): name for name in LM22}
_SWAPPED = ["myeloid dendritic cell activated", "mast cell activated", "mast cell resting", "eosinophil"]


def read_fractions(
    path: Path, source: FeatureSource, clinical_columns: Collection[str], is_patient: Callable[[str], bool]
) -> PatientValues:
    with open_table(path, source.path, source, [source.patient] if source.patient else []) as table:
        table = with_row_names(table)
        key, is_transposed = _layout(table, source, is_patient)
        others = [column for column in table.columns if column not in (key, ROW_NAMES)]
        if is_transposed:
            whole = _read_transposed(
                table, key, [each for each in others if is_patient(each) or table.is_numeric(each)]
            )
            others = list(whole.values)
        names, unused = _of_one_method(others, source)
        fit = {header: _FIT[skeleton(name)] for header, name in names.items() if skeleton(name) in _FIT}
        sums = [header for header, name in names.items() if _SUM.match(skeleton(name))]
        unused |= dict.fromkeys(sums, "is a sum of cell types")
        names = {header: name for header, name in names.items() if header not in [*fit, *sums]}
        names, swapped = _standard_names(names)
        lm22 = [header for header, name in names.items() if name in LM22] if set(LM22) <= set(names.values()) else []

        if source.columns is not None:
            chosen, unused = _requested(names, source), {}
        elif lm22:
            chosen = lm22
            unused |= {header: "is not one of LM22's cell types" for header in names if header not in chosen}
        else:
            clinical = set(map(skeleton, clinical_columns))
            reasons = {
                header: why_not_by_name(header, clinical) if is_transposed else why_unused(table, header, clinical)
                for header in names
            }
            chosen = [header for header in names if not reasons[header]]
            unused |= {header: reason for header, reason in reasons.items() if reason}
        if not chosen:
            raise StudyError(f"{source.path} has no column that looks like a cell type. State `columns:` in study.yml.")
        read = whole if is_transposed else read_values(table, key, list(dict.fromkeys([*chosen, *lm22, *fit])), {})

    keys = pd.Index([cell_key(names[header]) for header in chosen])
    if keys.has_duplicates:
        same = pd.Index(chosen)[keys.duplicated(keep=False)]
        raise StudyError(f"In {source.path}, {listing(same)} name the same cell type. Rename or remove one.")
    for header in sorted(swapped.intersection(chosen)):
        unused[header] = f"is read as {names[header]}, as TIMER2 and older immunedeconv swap the two mast cell types"
    values = read.values[chosen].rename(columns=names)
    totals = read.values[lm22 or chosen].sum(axis="columns", skipna=False).dropna()
    if len(totals) and totals.between(99, 101).all():
        values, totals = values / 100, totals / 100
    fits = pd.DataFrame({name: read.values[header] for header, name in fit.items()}, values.index)
    fits = fits.replace({"p_value": {_NO_PERMUTATIONS: float("nan")}})
    return PatientValues(read.patients, values, unused, fits, totals)


def _layout(table: Table, source: FeatureSource, is_patient: Callable[[str], bool]) -> tuple[str, bool]:
    """The column that names the rows, and whether these are cell types rather than patients."""
    first, *others = table.columns
    stated = source.patient and table.find(source.patient)
    if stated and any(map(is_patient, table.sample(stated))):
        return stated, False
    texts = [column for column in table.columns if not table.is_numeric(column)]
    named = max(texts, key=lambda column: sum(map(is_patient, table.sample(column))), default=first)
    typed = max(texts, key=lambda column: _cell_share(table.sample(column)), default=first)
    across, down = sum(map(is_patient, others)), sum(map(is_patient, table.sample(named)))
    if across > down or (not down and _cell_share(table.sample(typed)) > max(0.5, _cell_share(others))):
        return typed, True
    if source.patient:
        return table.column(source.patient), False
    if down and texts:
        return named, False
    # R and pandas write row numbers before the IDs, and patients may be numbered too.
    numbers = table.sample(first)
    if first == ROW_NAMES and any(numbers == [str(n + start) for n in range(len(numbers))] for start in (0, 1)):
        if others and not table.is_numeric(others[0]):
            return others[0], False
        if others and all(map(str.isdigit, table.sample(others[0]))):
            raise StudyError(
                f"The patients of {table.label} could be in its first column, or in {others[0]!r}. State `patient` in "
                f"study.yml; the first is called {ROW_NAMES!r}."
            )
    return first, False


def _cell_share(names: list[str]) -> float:
    return sum(bool(CELL_WORD.search(name)) for name in names) / max(len(names), 1)


def _read_transposed(table: Table, key: str, samples: list[str]) -> PatientValues:
    rows, values = read_block(table, key, samples)
    names = pd.Index(rows.text(key).to_pylist())
    if (wrong := names.isna() | names.duplicated()).any():
        raise StudyError(f"{rows.place(wrong.argmax(), key)} is empty, or repeats a cell type. Keep one row a type.")
    patients = pd.DataFrame({"patient_id": samples, "place": [f"{table.label}, column {each!r}" for each in samples]})
    return PatientValues(patients, pd.DataFrame(values, columns=names), {})


def _of_one_method(headers: list[str], source: FeatureSource) -> tuple[dict[str, str], dict[str, str]]:
    """The name without its method of each header that may be used, and why the others are not."""
    parts = {header: split_method(header) for header in headers}
    methods = list(dict.fromkeys(method for _, method in parts.values() if method))
    stated = source.method and method_name(source.method)
    if stated and stated not in methods:
        advice = suggestion(stated, methods) if methods else "Its names do not end in a method, so leave `method` out."
        raise StudyError(f"{source.path} has no estimates by {source.method!r}. {advice}")
    if not stated and source.columns and len(methods) > 1:
        named = {parts[header][1] for header in headers if any(_matches(header, each) for each in source.columns)}
        stated = named.pop() if len(named) == 1 else None
    if not stated and len(methods) > 1 and "CIBERSORT" not in methods:
        raise StudyError(f"{source.path} has estimates by {listing(methods, 8)}. State one as `method` in study.yml.")
    used = stated or (methods[0] if len(methods) == 1 else "CIBERSORT")
    names = {header: name for header, (name, method) in parts.items() if method in (None, used)}
    return names, {header: f"is not an estimate by {used}" for header in headers if header not in names}


def _standard_names(names: dict[str, str]) -> tuple[dict[str, str], set[str]]:
    """LM22's own spelling, if most of its cell types are there, and the headers that name the wrong one."""
    if len({cell_key(name) for name in names.values()} & set(_LM22)) <= len(LM22) / 2:
        return names, set()
    standard = {header: _LM22.get(cell_key(name), name) for header, name in names.items()}
    # immunedeconv, whose names TIMER2 uses, had the two mast cell types the wrong way round until November 2023. It
    # keeps LM22's order, so such a file is known by `activated` coming first.
    headers, keys = list(names), [cell_key(name) for name in names.values()]
    for place, header in enumerate(headers[1:], start=1):
        if keys[place - 1 : place + 3] == list(map(cell_key, _SWAPPED)) and "cells" not in fold(header):
            other = headers[place + 1]
            standard[header], standard[other] = standard[other], standard[header]
            return standard, {header, other}
    return standard, set()


def _requested(names: dict[str, str], source: FeatureSource) -> list[str]:
    chosen = []
    for request in source.columns or []:
        found = [header for header, name in names.items() if _matches(name, request)]
        found = found or [header for header in names if _matches(header, request)]
        if not found:
            raise StudyError(f"{source.path} has no cell type {request!r}. {suggestion(request, names)}")
        chosen += found
    return list(dict.fromkeys(chosen))


def _matches(name: str, request: str) -> bool:
    if "*" in request or "?" in request:
        return matches_pattern(name, request)
    return cell_key(name) == cell_key(request)
