import duckdb
import numpy as np
import pandas as pd
import pytest

from cli.demo.expression import simulated_expression
from cli.report.immune_fractions import section
from cli.report.page import Sources
from cli.report.parts import Group
from tests.studies import write_study
from warehouse.config.genes import ExpressionSource
from warehouse.statistics import immune_groups
from warehouse.study import Study

PATIENTS = [f"P{number}" for number in range(40)]
FRACTIONS = pd.DataFrame(np.random.default_rng(0).dirichlet([1] * 3, 40), PATIENTS, ["T", "B", "NK"])
LEVELS = simulated_expression(FRACTIONS, np.random.default_rng(0))[0].T
RISK = FRACTIONS["T"].median() - FRACTIONS["T"].to_numpy()


def reported(folder, risk=RISK, levels=LEVELS, fractions=FRACTIONS):
    """The section's text, and its drawings."""
    settings = ExpressionSource(path="rna.csv")
    entry = {"expression": {"path": "rna.csv", "signature": "signature.csv"}} if len(levels) else {}
    write_study(folder, cells=0, features=[{"name": "immune", "path": "f.csv"}], **entry)
    patients = pd.DataFrame({"patient_id": PATIENTS, "cohort": "a", "cohort_order": 1})
    groups = patients[: len(risk)].assign(evaluation_key="k", run_id="r", model="score", trained_on="os", risk=risk)
    groups = groups.drop(columns="cohort_order").assign(risk_group=np.where(groups["risk"] > 0, "high", "low"))
    composition = fractions.reset_index(names="patient_id").melt("patient_id", None, "cell_type", "fraction")
    tables = {
        "patients": patients,
        "runs": pd.DataFrame({"run_id": ["r"], "finished_at_utc": [0]}),
        "immune_groups": groups,
        "immune_composition": composition.assign(cohort="a"),
        "patient_features": composition.assign(feature_set="immune", feature=composition["cell_type"]),
        "immune_fits": patients[: len(fractions)].assign(p_value=0.01, correlation=0.9, rmse=0.4),
        "immune_group_fractions": immune_groups.group_fractions(groups, composition),
        "checkpoint_correlations": immune_groups.checkpoint_correlations(groups, levels, settings),
        "differential_expression": immune_groups.differential_expression(groups, levels, settings),
    }
    with duckdb.connect() as connection:
        for name, table in tables.items():
            connection.register(name, table)
        sources = Sources(Study(folder), connection, [], folder)
        parts = section(sources).parts
    parts = [each for part in parts for each in (part.parts if isinstance(part, Group) else [part])]
    return " ".join(getattr(part, "text", None) or part.caption for part in parts), sources.drawings


def test_each_mart_has_its_figure(tmp_path):
    text, drawings = reported(tmp_path)
    assert [each.draw.__name__ for each in drawings] == ["composition", "by_group", "checkpoints", "volcano"]
    assert "(20 high, 20 low)" in text
    *_, volcano = (each.draw(*each.arguments) for each in drawings)
    _, lower, higher = (dots.get_offsets()[:, 0] for dots in volcano.axes[0].collections)
    assert lower.max() <= -1.5 < 1.5 <= higher.min()
    assert f"{len(higher)} are higher in the high group and {len(lower)} lower" in text


@pytest.mark.parametrize(
    ("change", "said", "figures"),
    [
        ({"risk": np.zeros(40)}, "no groups to compare", 1),
        ({"risk": np.array([1, -1, -2, -3.0])}, "Expression was not compared: 1 high and 3 low", 1),
        ({"levels": pd.DataFrame()}, "read from f.csv", 2),
        ({"levels": LEVELS.drop(columns="LAG3")}, "No correlation for LAG3: not in the expression table", 4),
    ],
)
def test_what_cannot_be_compared_gets_a_sentence(tmp_path, change, said, figures):
    text, drawings = reported(tmp_path, **change)
    assert said in text
    assert len(drawings) == figures


def test_a_study_without_fractions_has_no_section(tmp_path):
    assert reported(tmp_path, RISK[:0], pd.DataFrame(), FRACTIONS[:0]) == ("", [])
