"""The steps of `build`, `train`, `run` and `report`, in order."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from cli import building, console
from models_ml import planning
from models_ml.extraction import run_extractors
from models_ml.outside import load_plugins
from models_ml.registry import Choice
from warehouse.errors import StudyError
from warehouse.storage import read_json, write_json
from warehouse.study import Study

log = logging.getLogger("oncomart")


def build(study: Study) -> bool:
    """False if the warehouse was up to date."""
    return building.build(study, run_extractors(study))


def prepare(study: Study) -> None:
    load_plugins(study.root)
    build(study)


def build_with_scores(study: Study) -> None:
    """An imported score is data, not training, so a build gives it its run."""
    load_plugins(study.root)
    build_and_describe(study)
    endpoint = planning.pick_endpoint(study.config, None)
    if scores := planning.out_of_date(study, planning.imported_scores(study.config), endpoint):
        _train_and_show(study, scores, endpoint)


def build_and_describe(study: Study) -> None:
    if not build(study):
        log.info("The warehouse is up to date.")
    console.print_cohort(study)


def train(study: Study, names: Sequence[str], endpoint: str | None, overrides: Mapping[str, Any]) -> None:
    load_plugins(study.root)
    _train(study, planning.named_models(study.config, names, overrides), endpoint)


def tune(
    study: Study, name: str, endpoint: str | None, overrides: Mapping[str, Any], search: Mapping[str, str], trials: int
) -> None:
    load_plugins(study.root)
    choice = planning.tuned_model(study.config, name, overrides, search, trials)
    _train(study, [choice], endpoint)
    console.print_search(study, choice.name, planning.pick_endpoint(study.config, endpoint))


def _train(study: Study, choices: Sequence[Choice], endpoint: str | None) -> None:
    endpoint = planning.pick_endpoint(study.config, endpoint)
    if build(study):
        console.print_cohort(study)
    _train_and_show(study, choices, endpoint)


def _train_and_show(study: Study, choices: Sequence[Choice], endpoint: str) -> None:
    choices = planning.with_baselines(study, choices, endpoint)
    refusals = _train_each(study, choices, endpoint)
    if len(refusals) < len(choices):
        console.print_results(study)
    _raise_any(refusals)


def run(study: Study, endpoint: str | None) -> None:
    load_plugins(study.root)
    choices = planning.listed_models(study.config)
    endpoint = planning.pick_endpoint(study.config, endpoint)
    build_and_describe(study)
    choices = planning.out_of_date(study, planning.with_baselines(study, choices, endpoint), endpoint)
    refusals = _train_each(study, choices, endpoint)
    console.print_results(study)
    state = {"built": read_json(study.internal / "built.json"), "refusals": refusals}
    page = study.report / "index.html"
    if page.exists() and read_json(study.internal / "reported.json") == state:
        log.info("The report is up to date: %s", page)
    else:
        _write_report(study, refusals)
        write_json(study.internal / "reported.json", state)
    _raise_any(refusals)


def report(study: Study) -> None:
    prepare(study)
    _write_report(study, {})


def _write_report(study: Study, refusals: Mapping[str, str]) -> None:
    from cli.report.writer import write_report

    log.info("Report: %s", write_report(study, refusals))


def _train_each(study: Study, choices: Sequence[Choice], endpoint: str) -> dict[str, str]:
    """A model that cannot be trained does not stop the others. Returns why, by its name."""
    refusals, run_ids = {}, []
    for choice in choices:
        from models_ml.training import train_model

        log.info("Training %s on %s.", choice.name, endpoint)
        try:
            run_ids.append(train_model(study, choice, endpoint))
        except StudyError as error:
            refusals[choice.name] = str(error)
    if run_ids:
        from models_ml.summary_metrics import log_summary_metrics

        try:
            build(study)
        except StudyError as error:
            raise StudyError(
                f"{error}\nThe training is saved in {study.runs}; `oncomart build` will load it."
            ) from None
        log_summary_metrics(study, run_ids)
    return refusals


def _raise_any(refusals: Mapping[str, str]) -> None:
    if refusals:
        raise StudyError("\n".join(f"{name} was not trained. {reason}" for name, reason in refusals.items()))
