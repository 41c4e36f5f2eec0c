"""Plugins by name."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from models_ml.plugin import Predictor
from models_ml.predictors import baselines, cell_graph, fixed, lasso, nomogram
from warehouse.config_file import parse_settings
from warehouse.errors import StudyError, suggestion

PLUGINS: dict[str, type[Predictor]] = {
    "stage": baselines.Stage,
    "clinical": baselines.Clinical,
    "composition": baselines.Composition,
    "lasso-cox": lasso.LassoCox,
    "nomogram": nomogram.Nomogram,
    "imported": fixed.Imported,
    "gin-topk": cell_graph.GinTopK,
    "gin-sag": cell_graph.GinSag,
    "gcn-topk": cell_graph.GcnTopK,
    "gcn-sag": cell_graph.GcnSag,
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


def plugin_class(plugin: str) -> type[Predictor]:
    if plugin not in PLUGINS:
        raise StudyError(f"There is no model {plugin!r}. {suggestion(plugin, PLUGINS)}")
    return PLUGINS[plugin]


def choose(plugin: str, settings: Mapping[str, Any], alias: str | None = None) -> Choice:
    kind = plugin_class(plugin)
    predictor = kind(parse_settings(kind.Settings, settings, f"Model {alias or plugin}"))
    # A ternary network stands beside the binary one instead of replacing it.
    default = f"{plugin}-ternary" if predictor.scheme == "ternary" else plugin
    return Choice(alias or default, plugin, predictor)
