"""Whether intervals and verdicts mean what they say, on simulated cohorts: python -m benchmarks.validity [COHORTS]"""

import sys

import numpy as np
import pandas as pd

from models_ml.folds import FoldRunner
from models_ml.patients import Patients
from models_ml.predictors.inner_folds import deal
from models_ml.registry import choose
from models_ml.study_data import StudyData
from warehouse.statistics.added_value import added_to_stage
from warehouse.statistics.concordance import harrell_c
from warehouse.statistics.discrimination import auc, concordance
from warehouse.statistics.resampling import Resampled, interval
from warehouse.statistics.usefulness import brier, net_benefit, reclassification

PATIENTS = 200
HORIZON = 36
STAGES = ["I", "II", "III", "IV"]
NOISE_MODELS = {
    "composition": {},
    "lasso-cox": {"features": "composition", "screen_p": 0.05, "inner_folds": 5},
    "nomogram": {"covariates": [], "scores": {"name": "composition", "penalty": 10}, "inner_folds": 3},
}


def cohort(rng: np.random.Generator, patients: int, effect: float) -> pd.DataFrame:
    """Stage matters, and `score` does by `effect`. Times are whole months, so they tie."""
    stage, score = rng.integers(0, 4, patients), rng.normal(size=patients)
    death, seen = (
        50 * rng.exponential(size=patients) / np.exp(0.4 * (stage - 1.5) + effect * score),
        rng.uniform(10, 110, patients),
    )
    return pd.DataFrame(
        {"stage_order": stage, "score": score, "time_months": np.minimum(death, seen).round(), "event": death < seen}
    )


def fixed_statistics(patients: pd.DataFrame, resamples: int) -> dict[str, np.ndarray]:
    sample = Resampled(patients["time_months"].to_numpy(), patients["event"].to_numpy(), resamples)
    stage = 0.4 * (patients["stage_order"].to_numpy() - 1.5)
    risk = stage + 0.6 * patients["score"].to_numpy()
    own, by_stage = (1 - np.exp(-HORIZON / 50 * np.exp(each)) for each in (risk, stage))
    harrell, uno = concordance(sample, risk, 60)
    return {
        "Harrell's C": harrell,
        "Uno's C": uno,
        "C less stage's": harrell - concordance(sample, stage, 60)[0],
        "AUC": auc(sample, risk, HORIZON),
        "AUC less stage's": auc(sample, risk, HORIZON) - auc(sample, stage, HORIZON),
        "Brier score": brier(sample, own, HORIZON),
        "Net benefit": net_benefit(sample, own >= 0.4, HORIZON, 0.4),
        "NRI": sum(reclassification(sample, own - by_stage, HORIZON)),
    }


def coverage(cohorts: int, resamples: int = 1000) -> pd.Series:
    """The share of 95% intervals that hold the value in 100,000 patients."""
    rng = np.random.default_rng(0)
    large = [fixed_statistics(cohort(rng, 4000, 0.6), 1) for _ in range(25)]
    truth = {name: np.mean([each[name][0] for each in large]) for name in large[0]}
    intervals = (
        {name: interval(values) for name, values in fixed_statistics(cohort(rng, PATIENTS, 0.6), resamples).items()}
        for _ in range(cohorts)
    )
    return pd.DataFrame(
        {name: each[name][1] <= truth[name] <= each[name][2] for name in truth} for each in intervals
    ).mean()


def on_noise(plugin: str, cohorts: int) -> pd.Series:
    """Through the fold runner: the share that would be said to add to stage, even unadjusted, and the change in C."""
    rng, rows = np.random.default_rng(1), []
    for seed in range(cohorts):
        patients = cohort(rng, PATIENTS, 0).rename(index="{:03}".format).rename_axis("patient_id")
        stage = pd.Categorical.from_codes(patients["stage_order"], STAGES, ordered=True)
        tables = {
            "stage": pd.DataFrame({"stage": stage}, patients.index),
            "features/composition": pd.DataFrame(rng.normal(size=(PATIENTS, 30)), patients.index).add_prefix("f"),
        }
        folds = deal(patients["event"].to_numpy(), 5, seed)
        splits = pd.concat(
            pd.DataFrame(
                {"repeat": 1, "fold": k, "patient_id": patients.index, "role": np.where(folds == k, "test", "train")}
            )
            for k in range(5)
        )
        data = StudyData(Patients(patients.index, tables), patients, splits, patients.index[:0])
        runner = FoldRunner(choose(plugin, NOISE_MODELS[plugin]).predictor, data, seed)
        results = [runner.run(*key) for key in runner.folds]
        patients["risk"] = pd.concat(result.scale.risk(result.held_out.scores) for result in results)
        test = added_to_stage(patients.assign(stage_basis="group", stage_group=stage.astype(str)))
        c, by_stage = (
            harrell_c(*(patients[x].to_numpy() for x in ("time_months", "event", risk)))
            for risk in ("risk", "stage_order")
        )
        adds = test.get("added_p", 1) < 0.01 and test["added_coefficient"] > 0
        rows.append({"adds to stage": adds, "C": c, "C less stage's": c - by_stage})
    return pd.DataFrame(rows).mean()


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 2000
    print(f"Coverage of 95% intervals for fixed scores, in {count:,} simulated cohorts of {PATIENTS}:")
    print(coverage(count).to_string(float_format="{:.1%}".format))
    print(f"\nModels of 30 noise features, in {count // 5:,} simulated cohorts:")
    print(pd.DataFrame({name: on_noise(name, count // 5) for name in NOISE_MODELS}).T.round(3))
