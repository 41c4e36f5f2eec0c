import pandas as pd
import pytest

from tests.sql import run_models


@pytest.mark.parametrize(
    ("tiles", "grade", "score"),
    [
        pytest.param([(0.6, 0, 0.4), (0.6, 0, 0.4), (0, 0, 1)], "short", 0.4, id="votes outrank probabilities"),
        pytest.param([(0.6, 0, 0.4), (0.1, 0, 0.9)], "long", 0.35, id="a tie goes to the likelier"),
        pytest.param([(0.75, 0, 0.25), (0.25, 0, 0.75)], "short", 0.5, id="and then to the worse"),
        pytest.param([(0.5, 0, 0.5)], "short", 0.5, id="as does a tile's own tie"),
        pytest.param([(0.2, 0.5, 0.3)], "medium", 0.45, id="medium counts half"),
        pytest.param([(0.5, 0.45, 0.05), (0, 0.45, 0.55)], "long", 0.475, id="only the tied classes compete"),
    ],
)
def test_tiles_vote_for_a_grade(tiles, grade, score):
    frame = pd.DataFrame(tiles, columns=["p_short", "p_medium", "p_long"], dtype=float)
    frame = frame.assign(run_id="r", repeat=1, fold=1, patient_id="a", tile_id=frame.index.astype(str))
    votes = run_models(["tile_predictions", "int_votes"], {"stg_run_tiles": frame})["int_votes"]
    assert votes["grade"].tolist() == [grade]
    assert votes["score"].tolist() == pytest.approx([score])
