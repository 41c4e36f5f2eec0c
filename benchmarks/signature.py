"""How much planted signal `signature` recovers: python -m benchmarks.signature [SEED...]

Each seed is one simulated set of tissue at the paper's size, exported in the next of three forms. Survival is drawn
several times for each signal. The method was designed on seeds 0 and 1.
"""

import sys
import time

import pandas as pd

from benchmarks.cohort import CELLS, PATIENTS
from benchmarks.planted import FORMS, SIGNALS, as_study, feature_tables, simulate_outcomes, simulate_tissue
from models_ml.ablation import held_out_c
from models_ml.registry import choose
from warehouse.statistics.concordance import harrell_c

DRAWS = 4
MODELS = ("signature", "contacts", "composition")


def measure(seed: int, form: str) -> pd.DataFrame:
    """C-indices. The other models, which are slower, get only the first draw."""
    truth, cores = simulate_tissue(seed, PATIENTS, CELLS)
    tables = feature_tables(cores, form)
    rows = []
    for number, (signal, risk) in enumerate(truth.assign(none=0.0).items()):
        for draw in range(DRAWS):
            outcomes = simulate_outcomes(risk, 1000 * seed + 10 * number + draw)
            row = {
                "form": form,
                "signal": signal,
                "true risk": harrell_c(*(outcomes[c].to_numpy() for c in outcomes), risk.to_numpy()),
            }
            data = as_study(tables, outcomes)
            for model in MODELS[: 1 if draw else None]:
                row[model] = held_out_c(choose(model, {}).predictor, data, seed)[0]
            rows.append(row)
    return pd.DataFrame(rows)


def recovered(rows: pd.DataFrame, model: str) -> float:
    rows = rows.dropna(subset=model)
    return (rows[model].mean() - 0.5) / (rows["true risk"].mean() - 0.5)


def main(seeds: list[int]) -> None:
    start = time.process_time()
    results = pd.concat(measure(seed, FORMS[place % len(FORMS)]) for place, seed in enumerate(seeds))
    print(f"Simulated cohorts of {PATIENTS} patients, seeds {seeds}. Share of the true risk's C above 0.5:")
    planted = results[results["signal"].isin(SIGNALS)]
    for name, rows in [*planted.groupby("signal", sort=False), *planted.groupby("form"), ("all", planted)]:
        shares = ", ".join(f"{model} {recovered(rows, model):.0%}" for model in MODELS)
        print(f"  {name}: true risk {rows['true risk'].mean():.3f}, signature {rows['signature'].mean():.3f}; {shares}")
    null = results.loc[results["signal"] == "none", "signature"]
    print(f"No signal: mean C {null.mean():.3f} over {len(null)} cohorts ({null.min():.2f} to {null.max():.2f}).")
    print(f"{time.process_time() - start:.0f} CPU seconds.")


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or list(range(100, 106)))
