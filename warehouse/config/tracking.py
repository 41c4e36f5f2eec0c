"""`tracking`: where MLflow keeps its records."""

from warehouse.config.section import Section


class Tracking(Section):
    uri: str | None = None
