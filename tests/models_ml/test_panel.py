import pandas as pd
import pytest

from models_ml.panel import as_trained, flags, require_same_panel
from models_ml.patients import Patients
from warehouse.errors import StudyError

COVARIATES = {"age": {"range": [40, 80], "is_complete": True}, "sex": {"levels": ["F", "M"], "is_complete": False}}
PANEL = {"tables": {"covariates": COVARIATES}}


def measurement(name, levels=()):
    return {"stored_as": name, "feature": name, "is_patient_level": False, "levels": list(levels)}


def patients(**columns):
    table = pd.DataFrame(columns, list("abc"))
    return Patients(table.index, {"covariates": table})


def test_a_different_panel_is_refused_with_the_difference():
    panel = {"measurements": [measurement("CD8"), measurement("type", ["B", "tumour"])]}
    require_same_panel(panel, [measurement("type", ["Tumour"]), measurement("CD8")])
    with pytest.raises(StudyError, match=r"training: 'CD8'\n.*new data: 'CD4', 'type=tumor'"):
        require_same_panel(panel, [measurement("CD4"), measurement("type", ["tumor"])])


def test_values_unlike_any_in_training_are_flagged():
    new = as_trained(PANEL, patients(age=[99.0, 101, None], sex=["f", None, "X"]))
    assert flags(PANEL, new.tables, new.ids).tolist() == [
        None,
        "age is 101 (training: 40 to 80)",
        "age is missing; sex is X, which training never saw",
    ]


@pytest.mark.parametrize(
    ("columns", "message"), [({"age": 50.0}, "'sex'"), ({"age": "old", "sex": "F"}, "age as text")]
)
def test_a_missing_or_recoded_covariate_is_refused(columns, message):
    with pytest.raises(StudyError, match=message):
        as_trained(PANEL, patients(**columns))
