import duckdb
import pandas as pd

from cli.report.measurements import texts
from cli.report.page import Sources
from tests.studies import write_study
from warehouse.study import Study

SCANS = {"path": "ct", "masks": "seg"}


def described(folder, **settings):
    features = pd.DataFrame({"patient_id": [*"aabb", "a"], "feature": [*"xyxy", "z"]})
    nodes = pd.DataFrame({"patient_id": [*"abb"], "kind": ["lobe", "lobe", "airway"]})
    with duckdb.connect() as connection:
        connection.register("patient_features", features.assign(feature_set=["radiomics"] * 4 + ["immune"]))
        connection.register("lung_nodes", nodes.assign(is_approximate=[True, False, False]))
        return " ".join(texts(Sources(Study(write_study(folder, cells=0, **settings)), connection, [], folder)))


def test_radiomics_is_described_as_it_was_set(tmp_path):
    default = described(tmp_path, scans=[SCANS])
    for said in ("In 2 scans, 2 radiomic", "1 by 1 by 1 mm", "sigma 1, 2 and 3 mm", "Coiflet"):
        assert said in default
    assert not any(word in default for word in ("a ring", "left out", "lobes", "immune"))
    settings = {"resample_mm": "none", "filters": "none", "ring_mm": 3, "ring_window_hu": [-150, -50], "bin_width": 10}
    changed = described(tmp_path, scans=[SCANS], radiomics=settings)
    for said in ("own voxels", "of the unfiltered image.", "ring of 3 mm", "ring outside -150 to -50", "width of 10"):
        assert said in changed


def test_the_text_says_where_the_lobes_came_from(tmp_path):
    lung, own = {"lobes": "approximate", "encoder": "resnet18"}, SCANS | {"lobes": "lobes"}
    assert "The lobes were approximate" in described(tmp_path, scans=[SCANS], lung=lung)
    assert "approximate" not in described(tmp_path, scans=[own], lung=lung)
    assert "In 1 scans the lobes were approximate" in described(tmp_path, scans=[SCANS, own], lung=lung)
    default = described(tmp_path, scans=[SCANS], lung={})
    assert "lungmask" in default
    assert "features by a 3D ResNet-50, with MedicalNet's" in default


def test_fractions_that_were_read_are_not_said_to_be_deconvolved_here(tmp_path):
    read = described(tmp_path, features=[{"name": "immune", "path": "private/f.csv", "method": "EPIC"}])
    assert "beforehand, by EPIC, and read from f.csv" in read
    assert "CIBERSORT" not in read
    made = described(tmp_path, expression={"path": "rna.csv", "signature": "private/LM22.txt"})
    assert "signature LM22.txt, without quantile" in made
    assert "beforehand" not in made
