"""Which models a command has to train."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from models_ml.registry import PLUGINS, Choice, choose, plugin_class
from warehouse.config.analysis import ModelRequest
from warehouse.config.study import Config
from warehouse.errors import StudyError, listing, suggestion
from warehouse.study import Study

DEFAULT_MODEL = "gin-topk"


def listed_models(config: Config) -> list[Choice]:
    """Those of study.yml, and its imported scores. With no models there, one that suits its data."""
    default = "lasso-cox" if config.feature_sets else "clinical"
    default = DEFAULT_MODEL if config.cell_tables else default
    requests = config.models or ([] if config.scores and default == "clinical" else [ModelRequest(name=default)])
    choices = [_resolve(config, request) for request in requests]
    names = [choice.name for choice in choices]
    for name in names:
        if names.count(name) > 1:
            raise StudyError(f"study.yml lists the model {name!r} twice. Give one another name with `as:`.")
    return [choice for choice in imported_scores(config) if choice.name not in names] + choices


def imported_scores(config: Config) -> list[Choice]:
    return [_resolve(config, ModelRequest(name=name)) for name in dict.fromkeys(score.name for score in config.scores)]


def named_models(config: Config, names: Sequence[str], overrides: Mapping[str, Any]) -> list[Choice]:
    """Each with its settings in study.yml, and over those, the overrides that it knows."""
    requests = [_as_plugin(config, _listed(config, name)) for name in dict.fromkeys(names or [DEFAULT_MODEL])]
    known = [plugin_class(request.name).Settings.model_fields for request in requests]
    for key in overrides:
        if not any(key in fields for fields in known):
            choices = (name for fields in known for name in fields)
            raise StudyError(f"There is no setting {key!r}. {suggestion(key, choices)}")
    values = {key: _typed(value) if isinstance(value, str) else value for key, value in overrides.items()}
    return [
        _resolve(config, request.model_copy(update={key: value for key, value in values.items() if key in fields}))
        for request, fields in zip(requests, known, strict=True)
    ]


def tuned_model(
    config: Config, name: str, overrides: Mapping[str, Any], search: Mapping[str, str], trials: int
) -> Choice:
    """The search covers the plugin's own space, less what `overrides` fixes, and with `search` put over it."""
    (inner,) = named_models(config, [name], overrides)
    space = {key: text for key, text in inner.predictor.space.items() if key not in overrides} | dict(search)
    if not space:
        raise StudyError(f"{inner.name} has nothing left to search. Name a setting: --search KEY=LOW..HIGH.")
    settings = {"model": inner.request, "search": space, "trials": trials}
    return choose("tuned", settings | {"first_fold_only": inner.predictor.settings.first_fold_only})


def _typed(text: str) -> str | list[str]:
    """A list is typed as [a, b]."""
    return [item.strip() for item in text[1:-1].split(",") if item.strip()] if text[:1] + text[-1:] == "[]" else text


def _listed(config: Config, name: str) -> ModelRequest:
    """The entry of study.yml that a name stands for, or else that plugin with its defaults."""
    by_name = (request for request in config.models if _stored_name(config, request) == name)
    by_plugin = (request for request in config.models if request.name == name and not request.alias)
    return next(by_name, None) or next(by_plugin, ModelRequest(name=name))


def _stored_name(config: Config, request: ModelRequest) -> str:
    request = _as_plugin(config, request)
    return choose(request.name, request.settings, request.alias).name


def _as_plugin(config: Config, request: ModelRequest) -> ModelRequest:
    if request.name not in [score.name for score in config.scores]:
        return request
    if request.name in PLUGINS:
        raise StudyError(f"study.yml: the score {request.name!r} has the name of a model. Give it another.")
    about = {"name": "imported", "as": request.alias or request.name, "score": request.name}
    return ModelRequest.model_validate(request.settings | about)


def _resolve(config: Config, request: ModelRequest, within: Sequence[str] = ()) -> Choice:
    """With what a model's settings leave to the study filled in, so that its run records all that it was."""
    request = _as_plugin(config, request)
    choice = choose(request.name, request.settings, request.alias)
    if choice.name in within:
        raise StudyError(f"study.yml: the model {choice.name!r} is one of its own scores.")
    settings = choice.settings
    if settings.get("features") == []:
        sets = config.feature_sets
        if len(sets) != 1:
            have = f"The study has {listing(sets)}" if sets else "Add `features:` to study.yml"
            raise StudyError(f"State which `features` the model {choice.name!r} is to use. {have}.")
        settings["features"] = sets

    def resolved(stated: Mapping[str, Any]) -> dict[str, Any]:
        part = ModelRequest.model_validate(stated)
        is_only_named = not part.settings and not part.alias
        return _resolve(config, _listed(config, part.name) if is_only_named else part, [*within, choice.name]).request

    if choice.plugin == "nomogram":
        settings["scores"] = list(map(resolved, settings["scores"]))
    if choice.plugin == "tuned":
        settings["model"] = resolved(settings["model"])
    return choose(choice.plugin, settings, choice.name)


def pick_endpoint(config: Config, name: str | None) -> str:
    if name and name not in config.endpoints:
        raise StudyError(f"There is no endpoint {name!r} to train on. {suggestion(name, config.endpoints)}")
    return name or config.endpoints[0]


def with_baselines(study: Study, choices: Sequence[Choice], endpoint: str) -> list[Choice]:
    """No model is reported alone: add stage, and composition for a model of cells, unless they are current."""
    with study.connect() as connection:
        has_stage = connection.sql("select count(stage_basis) > 0 from patients").fetchall()[0][0]
    wanted = ["stage"] if has_stage else []
    wanted += ["composition"] if study.config.cells and any(choice.predictor.uses_cells for choice in choices) else []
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
