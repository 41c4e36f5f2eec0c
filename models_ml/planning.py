"""Which models a command has to train."""

import json
from collections.abc import Mapping, Sequence

from models_ml.registry import Choice, choose, plugin_class
from warehouse.config import Config, ModelRequest
from warehouse.errors import StudyError, suggestion
from warehouse.study import Study

DEFAULT_MODEL = "gin-topk"


def listed_models(config: Config) -> list[Choice]:
    """Those of study.yml. With none there, the default model, or without cells the clinical one."""
    requests = config.models or [ModelRequest(name=DEFAULT_MODEL if config.cells else "clinical")]
    choices = [choose(request.name, request.settings, request.alias) for request in requests]
    names = [choice.name for choice in choices]
    for name in names:
        if names.count(name) > 1:
            raise StudyError(f"study.yml lists the model {name!r} twice. Give one another name with `as:`.")
    return choices


def named_models(config: Config, names: Sequence[str], overrides: Mapping[str, str]) -> list[Choice]:
    """Each with its settings in study.yml, and over those, the overrides that it knows."""
    listed = dict(zip((choice.name for choice in listed_models(config)), config.models, strict=False))
    requests = []
    for name in dict.fromkeys(names or [DEFAULT_MODEL]):
        alike = (request for request in config.models if request.name == name and not request.alias)
        requests.append(listed.get(name) or next(alike, ModelRequest(name=name)))
    known = [plugin_class(request.name).Settings.model_fields for request in requests]
    for key in overrides:
        if not any(key in fields for fields in known):
            raise StudyError(f"There is no setting {key!r}. {suggestion(key, (k for fields in known for k in fields))}")
    return [
        choose(request.name, request.settings | {k: v for k, v in overrides.items() if k in fields}, request.alias)
        for request, fields in zip(requests, known, strict=True)
    ]


def pick_endpoint(config: Config, name: str | None) -> str:
    if name and name not in config.endpoints:
        raise StudyError(f"There is no endpoint {name!r} to train on. {suggestion(name, config.endpoints)}")
    return name or config.endpoints[0]


def with_baselines(study: Study, choices: Sequence[Choice], endpoint: str) -> list[Choice]:
    """No model is reported alone: add stage, and composition for a model of cells, unless they are current."""
    with study.connect() as connection:
        has_stage = connection.sql("select count(stage_basis) > 0 from patients").fetchall()[0][0]
    wanted = ["stage"] if has_stage else []
    wanted += ["composition"] if study.config.cells and any("graphs" in c.predictor.inputs for c in choices) else []
    there = {*_current_settings(study, endpoint), *(choice.name for choice in choices)}
    missing = [name for name in wanted if name not in there]
    return [*(named_models(study.config, missing, {}) if missing else []), *choices]


def out_of_date(study: Study, choices: Sequence[Choice], endpoint: str) -> list[Choice]:
    current = _current_settings(study, endpoint)
    # A setting that a later version added counts as having had its default.
    return [
        choice
        for choice in choices
        if choice.name not in current
        or current[choice.name][0] != choice.plugin
        or choose(choice.plugin, current[choice.name][1]).settings != choice.settings
    ]


def _current_settings(study: Study, endpoint: str) -> dict[str, tuple[str, dict[str, object]]]:
    with study.connect() as connection:
        rows = connection.execute(
            "select model, plugin, settings from runs where is_current and endpoint = ?", [endpoint]
        )
        return {model: (plugin, json.loads(settings)) for model, plugin, settings in rows.fetchall()}
