"""HyperOpt's search of a plugin's settings, on one fold's own patients."""

import math
import re
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from models_ml.plugin import Fold, Predictor, Trial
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


class _PrunedError(Exception):
    pass


def search(
    make: Callable[[Mapping[str, Any]], Predictor], space: Mapping[str, Dimension], trials: int, fold: Fold
) -> dict[str, Any]:
    """The settings of the best complete trial. The draws follow from the seed, so a search resumes by replaying."""
    from hyperopt import fmin, tpe

    done: list[tuple[dict[str, Any], Trial]] = []

    def objective(drawn: Mapping[str, Any]) -> dict[str, Any]:
        settings = {key: space[key].setting(value) for key, value in drawn.items()}
        rivals = [trial.losses for _, trial in done if trial.status == "complete"]
        trial = fold.run_trial(len(done) + 1, settings, partial(_try, make(settings), fold, rivals))
        done.append((settings, trial))
        return {"status": "ok", "loss": math.inf if trial.status == "failed" else trial.losses[-1]}

    fmin(
        objective,
        {key: dimension.expression(key) for key, dimension in space.items()},
        partial(tpe.suggest, n_startup_jobs=max(3, trials // 4)),
        max_evals=trials,
        rstate=np.random.default_rng(fold.seed),
        verbose=False,
    )
    complete = [(trial.losses[-1], number) for number, (_, trial) in enumerate(done) if trial.status == "complete"]
    if not complete:
        raise StudyError(f"Every trial failed. The first: {done[0][1].note}")
    return done[min(complete)[1]][0]


def _try(predictor: Predictor, fold: Fold, rivals: Sequence[Sequence[float]]) -> Trial:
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
