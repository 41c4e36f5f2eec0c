import numpy as np
import pandas as pd
import pytest

from models_ml.predictors.design import Design

STAGES = ["I", "II", "III", "IV"]
TABLE = pd.DataFrame(
    {
        "age": [1, 2, 9, np.nan],
        "same": 0.1,
        "sex": ["F", "F", "F", "M"],
        "stage": pd.Categorical(["I", "III", "IV", "I"], STAGES, ordered=True),
    }
)


def test_what_is_missing_or_new_is_filled_from_the_training_patients():
    design = Design.learn(TABLE)
    assert design.fill.tolist() == [2, 0.25, 0.5, 0.25]
    new = pd.DataFrame({"age": [np.nan, 2], "sex": [None, "X"], "stage": pd.Categorical([None, "II"], STAGES, True)})
    assert (design.matrix(new) * design.deviation + design.mean) == pytest.approx(
        np.array([[2, 0.25, 0.5, 0.25], [2, 0.25, 0, 0]])
    )


def test_the_formula_gives_the_score():
    design, coefficients = Design.from_json(Design.learn(TABLE).to_json()), np.array([0.3, -0.2, 0.5, 0.1])
    terms = design.terms(coefficients)
    effect = terms.set_index("level")["coefficient"]
    by_hand = terms["coefficient"][0] * 9 + effect["F"] + effect["IV"] - terms.groupby("variable")["centre"].max().sum()
    assert by_hand == pytest.approx(design.matrix(TABLE)[2] @ coefficients)
    assert effect["I"] == effect["F"] == 0
