"""`lung`: how a chest scan becomes a graph."""

from warehouse.config.section import Section


class Lung(Section):
    pass
