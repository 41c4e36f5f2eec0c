import pytest

from warehouse.config_file import load_config
from warehouse.errors import StudyError

MINIMAL = """clinical:
  - path: c.csv
    patient: 010
    endpoints:
      os: {time: t, unit: Days, event: e, event_values: [Yes, 01], censored_values: No}
"""


@pytest.fixture
def load(tmp_path):
    def config(text):
        (tmp_path / "study.yml").write_text(text)
        return load_config(tmp_path / "study.yml")

    return config


def test_scalars_stay_as_typed(load):
    cohort = load(MINIMAL).clinical[0]
    assert cohort.patient == "010"
    assert (cohort.endpoints["os"].event_values, cohort.endpoints["os"].censored_values) == (["Yes", "01"], ["No"])


def test_a_bare_value_stands_for_a_sections_main_key(load):
    text = "    covariates: [{}]\n    include: {{Sex: {}}}\ncells:\n  - {{path: a.csv, samples: {}}}\n"
    assert load(MINIMAL + text.format("Age", "[F, M]", "s.csv")) == load(
        MINIMAL + text.format("{column: Age}", "{values: [F, M]}", "{path: s.csv}")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MINIMAL + "graphs: {radius: 30}", "graphs: unknown key 'radius'. Did you mean 'radius_um'"),
        (MINIMAL + "graphs: {radius_um: wide}", "graphs > radius_um: should be a valid number"),
        (MINIMAL + "labels: {binary: [48, 24]}", "lower threshold first"),
        (MINIMAL + "    patient: other\n", "line 6: 'patient' is stated twice"),
        (MINIMAL + "cells:\n  - path: *.csv\n", "line 7"),
        (MINIMAL.replace("unit: Days, ", ""), "state the `unit` of column 't'"),
        (MINIMAL.replace("010", ""), "clinical > entry 1 > patient: state this"),
        (MINIMAL + "    role: external\n", "must have the role `development`"),
        ("", "clinical: state this"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(StudyError, match=message):
        load(text)
