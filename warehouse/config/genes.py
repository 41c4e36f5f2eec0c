"""`mutations` and `expression`."""

from typing import Annotated, Literal

from pydantic import Field

from warehouse.config.section import AnyCase, Many, TableFile

CHECKPOINT_GENES = ("PDCD1", "CD274", "PDCD1LG2", "CTLA4", "LAG3", "HAVCR2", "TIGIT", "IDO1")


class LevelsFile(TableFile):
    """A table of genes' levels."""

    bare_key = "path"

    scale: Annotated[Literal["linear", "log2", "log10", "ln"], AnyCase] | None = None


class Signature(LevelsFile):
    """The signature matrix, and how expression is deconvolved with it."""

    min_overlap: Annotated[float, Field(gt=0, le=1)] = 0.5
    permutations: Annotated[int, Field(ge=0, le=10_000)] = 0
    quantile_normalise: bool = False
    quantile_reference: LevelsFile | None = None


class MutationSource(TableFile):
    cohort: str | None = None
    patient: str | None = None
    gene: str | None = None
    sequenced: TableFile | None = None
    min_share: Annotated[float, Field(ge=0.01, lt=1)] = 0.15


class ExpressionSource(LevelsFile):
    cohort: str | None = None
    gene_sets: str | None = None
    min_share_chosen: Annotated[float, Field(ge=0, lt=1)] = 0.8
    min_rho: Annotated[float, Field(ge=0, le=1)] = 0.3
    top_genes: Annotated[int, Field(ge=1)] = 100
    signature: Signature | None = None
    checkpoint_genes: Many[str] = list(CHECKPOINT_GENES)
    max_adjusted_p: Annotated[float, Field(gt=0, le=1)] = 0.05
    min_log_fold_change: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.5

    @property
    def files(self) -> list[str]:
        """Every file that a change of which means reading the expression again."""
        tables = [self, self.signature, self.signature.quantile_reference if self.signature else None]
        return [table.path for table in tables if table] + ([self.gene_sets] if self.gene_sets else [])
