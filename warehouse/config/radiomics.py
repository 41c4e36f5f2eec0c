"""`radiomics`: how a lesion is measured."""

from warehouse.config.section import Section


class Radiomics(Section):
    pass
