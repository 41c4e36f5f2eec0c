"""Plugins by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from models_ml.plugin import Predictor
from models_ml.predictors import (
    baselines,
    cell_graph,
    fixed,
    graph_cox,
    immune,
    lasso,
    lung,
    nomogram,
    signature,
    tuned,
)
from warehouse.config_file import parse_settings
from warehouse.errors import StudyError, suggestion

PLUGINS: dict[str, type[Predictor]] = {
    "stage": baselines.Stage,
    "clinical": baselines.Clinical,
    "composition": baselines.Composition,
    "signature": signature.Signature,
    "contacts": signature.Contacts,
    "lasso-cox": lasso.LassoCox,
    "nomogram": nomogram.Nomogram,
    "imported": fixed.Imported,
    "gin-topk": cell_graph.GinTopK,
    "gin-sag": cell_graph.GinSag,
    "gcn-topk": cell_graph.GcnTopK,
    "gcn-sag": cell_graph.GcnSag,
    "graph-cox": graph_cox.GraphCox,
    **immune.PLUGINS,
    **lung.PLUGINS,
    "tuned": tuned.Tuned,
}


@dataclass(frozen=True)
class Choice:
    """A plugin with its settings, and the name under which its runs are stored."""

    name: str
    plugin: str
    predictor: Predictor

    @property
    def settings(self) -> dict[str, Any]:
        return self.predictor.settings.model_dump(mode="json", by_alias=True)

    @property
    def request(self) -> dict[str, Any]:
        """As an entry of `models` in study.yml."""
        return self.settings | {"name": self.plugin, "as": self.name}


def plugin_class(plugin: str) -> type[Predictor]:
    if plugin not in PLUGINS:
        raise StudyError(f"There is no model {plugin!r}. {suggestion(plugin, PLUGINS)}")
    return PLUGINS[plugin]


def choose(plugin: str, settings: Mapping[str, Any], alias: str | None = None) -> Choice:
    kind = plugin_class(plugin)
    predictor = kind(parse_settings(kind.Settings, settings, f"Model {alias or plugin}"))
    return Choice(alias or predictor.default_name(plugin), plugin, predictor)
