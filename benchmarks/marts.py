"""All marts for 10 models of 2,000 simulated patients, with 1,000 resamples: python -m benchmarks.marts"""

import tempfile
from pathlib import Path

import numpy as np
import yaml

from benchmarks.build import measure
from benchmarks.validity import cohort
from warehouse.storage import remove

PATIENTS = 2000
SCORES = 9  # Stage is the tenth model.


def write_study(folder: Path) -> None:
    rng = np.random.default_rng(0)
    table = cohort(rng, PATIENTS, 0.6).rename_axis("id")
    table = table.assign(
        time_months=table["time_months"] + rng.random(PATIENTS).round(2),  # Few ties, which is the slow case.
        stage=np.array(["I", "IIA", "IIIB", "IV"])[table["stage_order"]],
        age=rng.integers(30, 90, PATIENTS),
        sex=rng.choice(["F", "M"], PATIENTS),
        treated=rng.integers(0, 2, PATIENTS),
        batch=rng.choice(list("ABCD"), PATIENTS),
        **{f"score_{n}": table["score"] + n / 4 * rng.normal(size=PATIENTS) for n in range(SCORES)},
    )
    table.to_csv(folder / "patients.csv")
    source = {"path": "patients.csv", "patient": "id"}
    endpoint = {
        "time": "time_months",
        "unit": "months",
        "event": "event",
        "event_values": "true",
        "censored_values": "false",
    }
    clinical = source | {"endpoints": {"os": endpoint}, "stage": {"group": "stage"}, "covariates": ["age", "sex"]}
    clinical |= {"batch": "batch", "treatment": {"column": "treated", "treated_values": 1, "untreated_values": 0}}
    scores = [source | {"name": f"score_{n}", "risk": f"score_{n}"} for n in range(SCORES)]
    (folder / "study.yml").write_text(yaml.safe_dump({"simulated": True, "clinical": clinical, "scores": scores}))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_study(Path(scratch))
        measure("build", "--study", scratch)
        remove(Path(scratch) / "warehouse.duckdb")
        print("The whole warehouse, from its runs: {:.1f} s, {:.2f} GB".format(*measure("build", "--study", scratch)))
        print(
            "One more model, trained and evaluated: {:.1f} s".format(*measure("train", "clinical", "--study", scratch))
        )
        print("The report: {:.1f} s".format(*measure("report", "--study", scratch)))


if __name__ == "__main__":
    main()
