"""A study's mutations, expression and gene sets as raw tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.config.genes import ExpressionSource, MutationSource
from warehouse.config.study import Config
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import Inventory
from warehouse.loading.patient_tables import match_samples
from warehouse.loading.roster import NOT_INCLUDED, Roster
from warehouse.progress import progress
from warehouse.readers.files import open_table
from warehouse.readers.gene_matrix import read_gene_matrix
from warehouse.readers.gene_names import is_date
from warehouse.readers.gmt import read_gmt
from warehouse.readers.mutations import read_mutations, read_sequenced, with_sequenced
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, Schema

GENE_SCHEMAS: dict[str, Schema] = {
    "mutations": {"patient_id": TEXT, "gene": TEXT, "is_mutated": BOOLEAN},
    "expression": {"patient_id": TEXT, "levels": pa.list_(NUMBER)},
    "genes": {"gene": TEXT, "position": INTEGER},
    "gene_sets": {"gene_set": TEXT, "description": TEXT, "genes": pa.list_(TEXT)},
    # Read with the patient tables, as it may come from a file of ready-made fractions.
    "immune_fits": {"patient_id": TEXT} | dict.fromkeys(["p_value", "correlation", "rmse", "signature_genes"], NUMBER),
}


class Genes:
    """`tables` are the raw tables by name, and `left_out` is what goes to the exclusions."""

    def __init__(self, config: Config, inventory: Inventory, roster: Roster, patients: pd.Series) -> None:
        self._inventory, self._roster, self._patients = inventory, roster, patients
        self.tables = {name: pd.DataFrame() for name in GENE_SCHEMAS if name != "immune_fits"}
        self.left_out: list[pd.DataFrame] = []
        if config.mutations:
            self._mutations(config.mutations)
        if config.expression:
            self._expression(config.expression)

    def _mutations(self, source: MutationSource) -> None:
        def is_patient(name: str) -> bool:
            return self._roster.match(name, source.cohort).is_known

        labels = progress(self._inventory.mutation_files, "Reading mutations")
        calls = pd.concat([read_mutations(self._inventory.path(each), each, source, is_patient) for each in labels])
        if source.sequenced:
            calls = with_sequenced(calls, read_sequenced(self._inventory.path(source.sequenced.path), source.sequenced))
        owners = self._owners(calls["sample"].unique(), source, "mutation analysis", "not sequenced")
        calls = calls.assign(patient_id=calls["sample"].map(owners)).dropna(subset="patient_id")
        self.tables["mutations"] = calls.assign(gene=_one_spelling(calls["gene"]))

    def _expression(self, source: ExpressionSource) -> None:
        with open_table(self._inventory.path(source.path), source.path, source) as table:
            matrix = read_gene_matrix(table, lambda name: self._roster.match(name, source.cohort).is_known)
        values = pd.DataFrame(matrix.values, matrix.samples).dropna(how="all")
        owners = self._owners(values.index, source, "expression analysis", "no expression")
        values = values.loc[owners.index]
        genes = pd.DataFrame({"gene": _one_spelling(pd.Series(matrix.genes, dtype=object)), "mean": values.mean()})
        genes = genes.sort_values("mean", ascending=False, kind="stable")
        reasons = {
            "has no name": genes["gene"].isna(),
            "is a date that several genes, or none, could have become": genes["gene"].fillna("").map(is_date),
            "is repeated: its row with the highest mean is used": genes["gene"].duplicated(),
            "does not vary": values.nunique()[genes.index] < 2,
        }
        reason = pd.Series(np.select(list(reasons.values()), list(reasons), ""), genes.index)
        unused = genes.assign(unit="gene", excluded_from="expression analysis", reason=reason, detail=genes["gene"])
        self.left_out.append(unused[reason != ""])
        genes = genes[reason == ""].sort_values("gene")
        if genes.empty and source.signature:  # One new patient has fractions, though no gene can vary.
            return
        if genes.empty:
            raise StudyError(f"{source.path} has no named gene whose expression varies between the study's patients.")
        self.tables["expression"] = pd.DataFrame(
            {"patient_id": owners.to_numpy(), "levels": list(values[genes.index].to_numpy())}
        )
        self.tables["genes"] = pd.DataFrame({"gene": genes["gene"].to_numpy(), "position": range(len(genes))})
        if source.gene_sets:
            sets = self.tables["gene_sets"] = read_gmt(self._inventory.path(source.gene_sets), source.gene_sets)
            if not genes["gene"].str.upper().isin(members := sets["genes"].explode()).any():
                raise StudyError(
                    f"No gene of {source.path} ({listing(genes['gene'], 3)}) is in {source.gene_sets} "
                    f"({listing(members.unique(), 3)}). Both must name genes in the same way, such as by symbol."
                )

    def _owners(
        self, samples: Iterable[str], source: MutationSource | ExpressionSource, analysis: str, absence: str
    ) -> pd.Series:
        """The patient of each sample that is used."""
        rows = match_samples(pd.DataFrame({"patient_id": list(samples)}, dtype=object), self._roster, source.cohort)
        reason = rows["excluded_because"].where(rows["is_known"], "patient is not in the clinical table")
        used = rows[reason.isna()]
        if used.empty:
            raise StudyError(
                f"None of the samples in {source.path} ({listing(rows['typed'], 3)}) is the primary tumour of a "
                f"patient in the clinical table ({listing(self._patients, 3)})."
            )
        unused = rows.assign(unit="sample", reason=reason, detail=rows["typed"])[
            reason.notna() & reason.ne(NOT_INCLUDED)
        ]
        absent = self._patients[~self._patients.isin(used["patient_id"])].to_frame("patient_id")
        for frame in (unused, absent.assign(unit="patient", reason=absence)):
            self.left_out.append(frame.assign(excluded_from=analysis))
        return pd.Series(used["patient_id"].to_numpy(), used["typed"])


def _one_spelling(genes: pd.Series) -> pd.Series:
    first = {gene.upper(): gene for gene in sorted(genes.dropna().unique(), reverse=True)}
    return genes.map(lambda gene: first[gene.upper()], na_action="ignore")
