"""`mutations` and `expression`."""

from typing import Annotated

from pydantic import Field

from warehouse.config.section import TableFile


class MutationSource(TableFile):
    cohort: str | None = None
    patient: str | None = None
    gene: str | None = None
    sequenced: TableFile | None = None
    min_share: Annotated[float, Field(ge=0.01, lt=1)] = 0.15


class ExpressionSource(TableFile):
    cohort: str | None = None
    gene_sets: str | None = None
    min_share_chosen: Annotated[float, Field(ge=0, lt=1)] = 0.8
    min_rho: Annotated[float, Field(ge=0, le=1)] = 0.3
    top_genes: Annotated[int, Field(ge=1)] = 100
    signature: TableFile | None = None

    @property
    def files(self) -> list[str]:
        """Every file that a change of which means reading the expression again."""
        return list(filter(None, [self.path, self.gene_sets, self.signature.path if self.signature else None]))
