"""HyperOpt's search of a plugin's settings, on one fold's own patients."""

import math
import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from models_ml.plugin import Fold, Predictor
from models_ml.predictors.stacking import inner_fits
from warehouse.errors import StudyError
from warehouse.statistics.concordance import harrell_c

INNER_FOLDS = 3
_WARM_UP_EPOCHS = 5
_FEWEST_TO_COMPARE = 3


@dataclass(frozen=True)
class Dimension:
    """Some options, or else the two ends of a range."""

    values: Sequence[Any]
    is_range: bool = False
    is_log: bool = False
    is_whole: bool = False

    @classmethod
    def parse(cls, key: str, text: str, *, is_whole: bool) -> Self:
        if listed := re.fullmatch(r"\[(.*\w.*)\]", text.strip()):
            return cls([item.strip() for item in listed[1].split(",") if item.strip()])
        is_log = text.strip().startswith("log")
        try:
            low, high = map(float, text.strip().removeprefix("log").split(".."))
        except ValueError:
            low = high = math.nan
        if not (0 if is_log else -math.inf) < low < high < math.inf:
            raise StudyError(
                f"Search {key} over a range such as 0.2..0.8 or 'log 1e-4..1e-2', or over [a,b], not {text!r}."
            )
        return cls([low, high], True, is_log, is_whole)

    def expression(self, key: str) -> Any:
        from hyperopt import hp

        if not self.is_range:
            return hp.choice(key, self.values)
        return hp.loguniform(key, *np.log(self.values)) if self.is_log else hp.uniform(key, *self.values)

    def setting(self, drawn: Any) -> Any:
        if not self.is_range:
            return drawn
        return round(drawn) if self.is_whole else min(max(float(f"{drawn:.3g}"), self.values[0]), self.values[1])


@dataclass(frozen=True)
class Trial:
    """One try of a search: its loss at each epoch or inner fold, and whether it was complete, pruned or failed."""

    losses: list[float]
    status: str
    note: str | None = None


class Search:
    """Trials come in rounds. Each is drawn from, and pruned against, earlier rounds alone, so a round's trials can
    run in any order, or at once. The draws follow from the seed, so a search resumes by replaying."""

    def __init__(self, space: dict[str, Dimension], trials: int, seed: int) -> None:
        from hyperopt import Domain, Trials

        self._space, self._trials, self._rng = space, trials, np.random.default_rng(seed)
        self._domain = Domain(None, {key: dimension.expression(key) for key, dimension in space.items()})
        self._history = Trials()
        self._settings: list[dict[str, Any]] = []
        self._results: list[Trial] = []

    @property
    def rivals(self) -> list[list[float]]:
        return [trial.losses for trial in self._results if trial.status == "complete"]

    def ask(self) -> dict[int, dict[str, Any]]:
        """The next round's settings, by trial number from 1. After the last round, nothing."""
        from hyperopt import base, space_eval, tpe

        done, random_trials = len(self._results), max(_FEWEST_TO_COMPARE, self._trials // 4)
        size = min(math.isqrt(self._trials) if done else random_trials, self._trials - done)
        for _ in range(size):  # HyperOpt takes a trial without a result for a bad one, so a round's draws differ.
            ids, seed = self._history.new_trial_ids(1), self._rng.integers(2**31 - 1)
            (drawn,) = tpe.suggest(ids, self._domain, self._history, seed, n_startup_jobs=random_trials, verbose=False)
            self._history.insert_trial_doc(drawn)
            self._history.refresh()
            values = space_eval(self._domain.expr, base.spec_from_misc(drawn["misc"]))
            self._settings.append({key: self._space[key].setting(value) for key, value in values.items()})
        return dict(enumerate(self._settings[done:], start=done + 1))

    def tell(self, results: Sequence[Trial]) -> None:
        """Those of the whole round, in order."""
        for drawn, trial in zip(self._history.trials[len(self._results) :], results, strict=True):
            drawn["result"]["loss"] = None if trial.status == "failed" else trial.losses[-1]
        self._results += results

    def best(self) -> dict[str, Any]:
        """The settings of the best complete trial."""
        complete = [(each.losses[-1], place) for place, each in enumerate(self._results) if each.status == "complete"]
        if not complete:
            raise StudyError(f"Every trial failed. The first: {self._results[0].note}")
        return self._settings[min(complete)[1]]


class _PrunedError(Exception):
    pass


def run_trial(predictor: Predictor, fold: Fold, rivals: Sequence[Sequence[float]]) -> Trial:
    """It stops once it is behind the median of the complete trials at the same step."""
    losses: list[float] = []

    def record(loss: float, may_stop: bool) -> None:
        losses.append(loss)
        at_this_step = [rival[: len(losses)][-1] for rival in rivals]
        if may_stop and len(rivals) >= _FEWEST_TO_COMPARE and loss > statistics.median(at_this_step):
            raise _PrunedError

    def on_epoch(epoch: int, metrics: dict[str, float]) -> None:
        if math.isfinite(lowest := min(losses[-1] if losses else math.inf, metrics["validation_loss"])):
            record(lowest, epoch >= _WARM_UP_EPOCHS)

    try:
        if predictor.stops_early:
            predictor.fit(replace(fold, on_epoch=on_epoch))
        else:
            errors = []
            for risks, _ in inner_fits(predictor, fold, INNER_FOLDS):
                c = harrell_c(*fold.sample.only(risks.index).survival, risks.to_numpy())
                errors.append(0.5 if math.isnan(c) else 1 - c)
                record(statistics.fmean(errors), len(errors) < INNER_FOLDS)
    except _PrunedError:
        return Trial(losses, "pruned")
    except StudyError as error:
        return Trial(losses, "failed", str(error))
    return Trial(losses, "complete") if losses else Trial(losses, "failed", "It reported no finite validation loss.")
