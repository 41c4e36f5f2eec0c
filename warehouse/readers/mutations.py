"""Somatic mutations from a MAF, a list of patients and genes, or a matrix."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.config.genes import MutationSource
from warehouse.config.section import TableFile
from warehouse.errors import StudyError, listing
from warehouse.readers.conditions import is_among
from warehouse.readers.files import open_table
from warehouse.readers.gene_matrix import SYMBOL_HEADERS, read_gene_matrix
from warehouse.readers.gene_names import symbol
from warehouse.readers.names import skeleton
from warehouse.readers.table import Rows, Table

_SAMPLE_HEADERS = ("Tumor_Sample_Barcode", "patient", "patient id", "pid", "case id", "sample", "sample id")
_CLASS_HEADERS = ("Variant_Classification", "effect", "consequence", "mutation type", "variant class")
# The MAF specification's classes, divided as maftools divides them.
_NON_SILENT = [
    "Frame_Shift_Del", "Frame_Shift_Ins", "In_Frame_Del", "In_Frame_Ins", "Missense_Mutation", "Nonsense_Mutation",
    "Nonstop_Mutation", "Splice_Site", "Translation_Start_Site",
]  # fmt: skip
_SILENT = [
    "Silent", "Intron", "3'UTR", "5'UTR", "3'Flank", "5'Flank", "IGR", "RNA", "lincRNA", "Splice_Region",
    "Targeted_Region", "De_novo_Start_InFrame", "De_novo_Start_OutOfFrame", "Start_Codon_SNP", "Start_Codon_Ins",
    "Start_Codon_Del", "Stop_Codon_Ins", "Stop_Codon_Del",
]  # fmt: skip
_NOT_SOMATIC = ["Germline", "LOH", "Wildtype"]
_IS_NON_SILENT = {skeleton(name): name in _NON_SILENT for name in _NON_SILENT + _SILENT}


def read_mutations(path: Path, label: str, source: MutationSource, is_patient: Callable[[str], bool]) -> pd.DataFrame:
    """`sample`, `gene` and `is_mutated`, which is null for a gene that was not assayed.

    A sequenced sample has at least one row, if only one without a gene. Its other genes are wild type.
    """
    with open_table(path, label, source, [name for name in (source.patient, source.gene) if name]) as table:
        sample = table.column(source.patient) if source.patient else table.first(*_SAMPLE_HEADERS)
        gene = table.column(source.gene) if source.gene else table.first(*SYMBOL_HEADERS)
        if sample and gene:
            return _listed(table, sample, gene)
        if gene and not any(map(is_patient, table.columns)):
            raise StudyError(
                f"{label} has genes, but no patient of the clinical table in its header: {listing(table.columns)}. "
                "If a column holds the patients, state it as `patient` under `mutations` in study.yml."
            )
        matrix = read_gene_matrix(table, is_patient)
    if (wrong := np.argwhere((matrix.values < 0) | (matrix.values % 1 > 0))).size:
        row, column = wrong[0]
        raise StudyError(
            f"{label}: {matrix.samples[row]} has {matrix.values[row, column]:g} for {matrix.genes[column]}. A matrix "
            "of mutations holds 0 for wild type, and 1 or a count for a mutated gene."
        )
    rows, columns = np.nonzero(matrix.values != 0)
    samples = np.array(matrix.samples, object)
    calls = pd.DataFrame({"sample": samples[rows], "gene": np.array(matrix.genes, object)[columns]})
    calls["is_mutated"] = [None if np.isnan(value) else True for value in matrix.values[rows, columns]]
    sequenced = samples[~np.isnan(matrix.values).all(axis=1)]
    return with_sequenced(calls[calls["sample"].isin(sequenced)], list(sequenced))


def read_sequenced(path: Path, file: TableFile) -> list[str]:
    with open_table(path, file.path, file) as table:
        column = table.first(*_SAMPLE_HEADERS)
        if not column:
            raise StudyError(
                f"{file.path} needs a column called `patient` or `sample`. It has {listing(table.columns)}."
            )
        return list(table.read([column]).text(column).drop_null().to_pylist())


def with_sequenced(calls: pd.DataFrame, samples: list[str]) -> pd.DataFrame:
    markers = pd.DataFrame({"sample": samples, "gene": None, "is_mutated": None}, dtype=object)
    return pd.concat([markers, calls.astype(object)], ignore_index=True).drop_duplicates()


def _listed(table: Table, sample: str, gene: str) -> pd.DataFrame:
    kind, status = table.first(*_CLASS_HEADERS), table.first("Mutation_Status")
    if not kind and len(table.columns) > 2:
        raise StudyError(
            f"{table.label} has no `Variant_Classification`, so its other columns may say which rows count: "
            f"{listing(table.columns)}. Add that column, or keep only the patient and gene of each non-silent mutation."
        )
    rows = table.read([column for column in (sample, gene, kind, status) if column])
    calls = pd.DataFrame({"sample": rows.text(sample).to_pylist(), "gene": map(symbol, rows.text(gene).to_pylist())})
    if calls["sample"].isna().any():
        raise StudyError(f"{rows.place(calls['sample'].isna().argmax(), sample)} is empty. Every row needs a patient.")
    counts = calls["gene"].notna().to_numpy()
    if kind:
        counts[counts] = _is_non_silent(rows.where(counts), kind)
    if status:
        counts &= ~is_among(rows.text(status), _NOT_SOMATIC)
    return with_sequenced(calls[counts].assign(is_mutated=True), list(calls["sample"].unique()))


def _is_non_silent(rows: Rows, column: str) -> np.ndarray:
    kinds = rows.text(column).to_pandas().fillna("")
    verdicts = kinds.map({kind: _IS_NON_SILENT.get(skeleton(kind)) for kind in kinds.unique()})
    if verdicts.isna().any():
        index = verdicts.isna().argmax()
        raise StudyError(
            f"{rows.place(index, column)}: is {kinds[index]!r} silent? Use the classes of the MAF format, such as "
            "Missense_Mutation and Silent, or keep only the patient and gene of each non-silent mutation."
        )
    return np.asarray(verdicts, bool)
