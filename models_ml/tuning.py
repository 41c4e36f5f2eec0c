"""Run the searches of a tuned model's folds side by side, with a task for each trial."""

import time
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from tqdm import tqdm

from models_ml.execution.resources import Needs
from models_ml.execution.tasks import Task, run_tasks
from models_ml.execution.workers import Worker
from models_ml.fold_work import try_settings
from models_ml.folds import FINAL, FoldRunner, Place
from models_ml.predictors.tuned import Tuned
from models_ml.search import Trial
from models_ml.trials import TrialLog, trial_name


def run_searches(
    name: str, tuned: Tuned, runner: FoldRunner, trials: TrialLog, needs: Needs, shared: Mapping[str, Any]
) -> dict[Place, dict[str, Any]]:
    """What each search chose. A trial that is on record is not run again."""
    places: list[Place] = [*runner.folds, *[FINAL] * tuned.searches_final_model]
    searches = {place: tuned.search(runner.seed_of(*place)) for place in places}
    results: dict[tuple[Place, int], Trial] = {}

    def drive(place: Place, number: int, settings: Mapping[str, Any], worker: Worker) -> None:
        start = time.monotonic()
        trial = worker.call(partial(try_settings, place, settings, searches[place].rivals))
        trials.record(place, number, settings, trial, time.monotonic() - start)
        results[place, number] = trial
        bar.update()

    def run_round(drawn: Sequence[tuple[Place, int, dict[str, Any]]]) -> None:
        tasks = []
        # A task's threads follow from its place in the whole round, whatever is left of it.
        for (place, number, settings), threads in zip(drawn, needs.threads(len(drawn)), strict=True):
            if known := trials.recall(place, number, settings):
                results[place, number] = known
                bar.update()
            else:
                label = f"{name}, {trial_name(place, number)}"
                tasks.append(Task(label, partial(drive, place, number, settings), threads))
        run_tasks(tasks, needs, shared)

    with tqdm(desc=name, total=len(places) * tuned.settings.trials, unit="trial", disable=None, leave=False) as bar:
        while any((rounds := {place: search.ask() for place, search in searches.items()}).values()):
            run_round([(place, *each) for place, drawn in rounds.items() for each in drawn.items()])
            for place, drawn in rounds.items():
                searches[place].tell([results[place, number] for number in drawn])
    trials.write_table()
    return {place: search.best() for place, search in searches.items()}
