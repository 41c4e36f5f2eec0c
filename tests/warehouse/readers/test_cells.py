import numpy as np
import pandas as pd
import pytest
from pyarrow import csv

from cli.demo.tissue import arrange, halo_export
from tests.cell_files import read_file
from warehouse.errors import StudyError


@pytest.fixture
def halo_file(tmp_path):
    rng = np.random.default_rng(0)
    csv.write_csv(halo_export(rng, "a", *arrange(rng, 50, 0.5)), tmp_path / "a.csv")
    return tmp_path / "a.csv"


def test_the_papers_panel_gives_its_35_features(halo_file):
    file, cells, features = read_file(halo_file)
    measures = ("positive", "positive_nucleus", "positive_cytoplasm", "nucleus_intensity", "cytoplasm_intensity")
    markers = ("DAPI", "PanCK", "CD8", "CD68", "FOXP3", "PD-L1")
    morphology = {
        "cell_area_um2",
        "cytoplasm_area_um2",
        "nucleus_area_um2",
        "nucleus_perimeter_um",
        "nucleus_roundness",
    }
    assert file.format == "halo"
    assert set(features) == {f"{marker}_{measure}" for marker in markers for measure in measures} | morphology
    assert cells["CD8_nucleus_intensity"].tolist() == pd.read_csv(halo_file)["CD8 Nucleus Intensity"].tolist()


def test_features_are_chosen_by_marker_header_or_pattern(halo_file):
    features = read_file(halo_file, features=["cd8", "Cell Area (um2)", "*_cytoplasm_intensity"])[2]
    assert len(features) == 5 + 1 + 5
    with pytest.raises(StudyError, match="no column 'CD4'"):
        read_file(halo_file, features=["CD4"])


def test_generic_features_are_never_ids_coordinates_or_class_codes(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Unnamed: 0,CellID,ImageNumber,who,px,py,Y_centroid,bbox-0,CD8,Ki-67,cell_type,comment\n"
        "0,1,1,7,5,6,6,1,0.5,3,12,hello\n"
    )
    file, _, features = read_file(tmp_path / "a.csv", x="px", y="py", patient="who")
    assert features == ["CD8", "Ki-67", "cell_type"]
    assert [column["is_category"] for column in file.columns] == [False, False, True]


def test_image_names_may_restart_for_each_patient(tmp_path):
    (tmp_path / "a.csv").write_text("who,core,x,y\n007,1,0,0\n7,1,0,0\n7,2,0,0\n007,1,5,5\n")
    file, cells, _ = read_file(tmp_path / "a.csv", x="x", y="y", patient="who", image="core")
    assert {(image["patient"], image["image"]) for image in file.images} == {("007", "1"), ("7", "1"), ("7", "2")}
    assert pd.factorize(cells["raw_image_key"])[0].tolist() == [0, 1, 2, 0]


def test_a_cell_without_a_patient_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("who,x,y\na,0,0\n,1,1\n")
    with pytest.raises(StudyError, match="row 3, column 'who' is empty"):
        read_file(tmp_path / "a.csv", x="x", y="y", patient="who")


@pytest.mark.parametrize(
    ("name", "rows", "feature"),
    [
        ("spiat_tiny_halo.csv", 10, "Dye_2_membrane_intensity"),
        ("mskcc_TS_0001.csv", 1500, "CD20_positive_nucleus"),
        ("reconstructed/TMA1__3_B.csv", 3803, "FOXP3_nucleus_intensity"),
    ],
)
def test_real_halo_exports(public_data, name, rows, feature):
    _, cells, features = read_file(public_data / "vendor" / "halo" / name)
    assert len(cells) == rows
    assert {feature, "cell_area_um2"} <= set(features)
    assert not [name for name in features if "region" in name.lower() or "object" in name.lower()]
