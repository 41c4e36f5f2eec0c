"""Whose each image is, and which are left out."""

import pandas as pd
import pytest

from tests.sql import run_models
from tests.studies import cell_frame, edit_csv, load_raw, write_study
from warehouse.errors import StudyError
from warehouse.loading.raw_tables import SCHEMAS
from warehouse.tables import typed


def halo(seed, cells=60, **columns):
    frame = cell_frame(cells, seed)
    box = {"XMin": frame["x"], "XMax": frame["x"] + 2, "YMin": frame["y"], "YMax": frame["y"] + 2}
    return pd.DataFrame(box | {"CD8 Positive": (frame["CD8"] > 0.5) * 1} | columns)


def load(folder, files, samples=None, **source):
    source = {"x": "", "y": ""} | ({"samples": "map.csv"} if samples else {}) | source
    write_study(folder, patients=4, source=source)
    for path in (folder / "cells").iterdir():
        path.unlink()
    for name, frames in files.items():
        pd.concat(frames).to_csv(folder / "cells" / f"{name}.csv", index=False)
    (folder / "map.csv").write_text(samples or "")
    return load_raw(folder)["images"]


def owners(images):
    return images["excluded_because"].fillna(images["patient_id"]).tolist()


def test_one_file_with_many_cores_by_slide_and_spot(tmp_path):
    cores = [
        halo(spot + 10 * slide, 20 if spot == 6 else 60, **{"Image Location": f"D:\\scans\\TMA {slide}.qptiff"}).assign(
            **{"Spot Id": spot, "Spot Valid": spot != 7}
        )
        for slide, spots in ((1, range(1, 10)), (2, [1]))
        for spot in spots
    ]
    samples = (
        "Slide,Spot,Patient,Tissue,Valid\nTMA1,01,P1,tumour,\nTMA1,2,P1,Adjacent normal,\nTMA1,3,,tonsil,\n"
        "TMA1,4,P2,tumour,no\nTMA1,5,P9,tumour,\nTMA1,6,P2,tumour,\nTMA1,7,P2,tumour,\nTMA1,8,Control,,\n"
        "TMA2,1,p3,Tumor,yes\n"
    )
    images = load(tmp_path, {"all": cores}, samples, min_cells=50)
    assert owners(images) == [
        "P1",
        "normal tissue",
        "a control",
        "marked as invalid",
        "patient is not in the clinical table",
        "fewer than 50 cells",
        "marked as invalid",
        "a control",
        "not in the table of samples",
        "P3",
    ]
    assert images[["image_id", "batch"]].iloc[[0, -1]].to_numpy().tolist() == [["TMA 1 1", "TMA1"], ["TMA 2 1", "TMA2"]]


@pytest.mark.parametrize(
    ("names", "samples"),
    [
        (["TMA1_[3,B].tif", "TMA2_[3,B].tif"], "tma,row,col,patient\nTMA2,B,3,P2\nTMA1,B,3,P1\n"),
        (["a_Core[1,3,4]_[512,99].im3", "a_Core[1,4,3]_[9,9].im3"], "slide,row,col,patient\na,4,3,P2\na,3,4,P1\n"),
        (["TS_1_Spot19.afi", "TS_1_Spot1.afi"], "slide,spot,patient\nTS_1,1.0,P2\nTS_1,Spot 19,P1\n"),
        (["T1 A-1.tif", "T1 A-10.tif"], "core,patient\nA10,P2\nA01,P1\n"),
        (["core1.tif", "core2.tif"], "spot,patient\n2,P2\n1,P1\n"),
        (["x A-1.tif", "x A-2.tif"], "Image,TMA core,Unique ID\nx.svs,A-2,P2\nx.svs,A-1,P1\n"),
        (["007.tif", "7.tif"], "image,patient\n7,P2\n007,P1\n"),
    ],
)
def test_cores_named_by_the_scanner(tmp_path, names, samples):
    cores = [halo(seed, **{"Image File Name": name}) for seed, name in enumerate(names)]
    assert owners(load(tmp_path, {"all": cores}, samples)) == ["P1", "P2"]


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        ("spot,patient\n1,P1\n", "more than one slide"),
        ("slide,spot,patient\nA,1,P1\nA,1,P2\n", "row 3, column 'patient': this core is also in an earlier row"),
        ("slide,spot,patient\nA,1,P1\n,2,P2\n", "row 3, column 'slide' is empty"),
        ("slide,spot,patient,tissue\nA,1,P1,LN\n", "row 2, column 'tissue': is 'LN' tumour"),
        ("slide,spot,patient,tissue\nA,1,P1,metastatic tumour\n", "is 'metastatic tumour' tumour"),
        ("slide,spot,patient\nC,1,P1\n", r"have the images 'A_Spot1'(.|\n)*has 'P1'"),
        ("slide,spot,patient,tissue\nA,1,P1,normal\n", "Every image in 'cells/.*' is left out"),
        ("a,b\n1,2\n", "needs a column of patients"),
    ],
)
def test_a_map_that_could_misplace_a_core_is_refused(tmp_path, samples, message):
    with pytest.raises(StudyError, match=message):
        load(tmp_path, {"A_Spot1": [halo(1)], "B_Spot1": [halo(2)]}, samples)


def test_a_map_by_image_is_refused_if_names_restart_on_each_slide(tmp_path):
    files = {"all": [halo(1, slide="A", roi=1), halo(2, slide="B", roi=1)]}
    with pytest.raises(StudyError, match="more than one slide: 'A' and 'B'"):
        load(tmp_path, files, "image,patient\n1,P1\n", image="roi")


def test_a_steinbock_folder_is_read_again_if_its_positions_change(tmp_path):
    write_study(tmp_path, patients=1, source={"path": "work", "x": "", "y": ""})
    cells = cell_frame().rename(columns={"cell_id": "Object", "x": "centroid-1", "y": "centroid-0"})
    for name, columns in {"intensities": ["CD8"], "regionprops": ["centroid-0", "centroid-1"]}.items():
        (tmp_path / "work" / name).mkdir(parents=True)
        cells[["Object", *columns]].to_csv(tmp_path / "work" / name / "P1.csv", index=False)
    assert load_raw(tmp_path)["images"]["cell_count"].tolist() == [120]
    edit_csv(
        tmp_path / "work/regionprops/P1.csv",
        lambda frame: frame.assign(**{"centroid-0": ["", *frame["centroid-0"][1:]]}),
    )
    assert load_raw(tmp_path)["images"]["cell_count"].tolist() == [119]


def test_an_image_past_the_limit_is_refused(tmp_path, monkeypatch):
    for module in ("profile", "gates"):
        monkeypatch.setattr(f"warehouse.loading.{module}.MAX_IMAGE_CELLS", 119)
    with pytest.raises(StudyError, match=r"at most 119 cells.*\n  cells/P1.csv"):
        load_raw(write_study(tmp_path, patients=1))


def test_a_patients_batch_is_the_one_with_most_of_their_cells(tmp_path):
    files = {"P1": [halo(1, 60, run="a", roi=1), halo(2, 60, run="a", roi=2), halo(3, 100, run="b", roi=1)]}
    images = load(tmp_path, files, batch="run", image="roi")
    assert images["cell_count"].tolist() == [60, 60, 100]
    built = run_models(["stg_images", "int_patient_batches"], {"raw_images": typed(images, SCHEMAS["images"])})
    assert built["int_patient_batches"].to_numpy().tolist() == [["P1", "a"]]


def test_cells_are_filtered_and_counted(tmp_path):
    region = {"Analysis Region": ["Tumor"] * 50 + ["stroma "] * 10}
    files = {"P1": [halo(1, **region)], "P2": [halo(2, **{"Analysis Region": "Stroma"})]}
    images = load(tmp_path, files, include={"analysis region": "tumor"})
    assert images[["cell_count", "filtered_count"]].to_numpy().tolist() == [[50, 10], [0, 60]]
    assert owners(images) == ["P1", "no cells that meet `include`"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"include": {"cell_type": ["tumour", "T cel"]}}, "no cell has the value 'T cel'.* has 'T cell', 'tumour'"),
        ({"markers": {"CD9": "CD4"}}, "there is no marker 'CD9'.* has 'CD8'"),
        ({"phenotypes": {"B": "CD20+"}}, "no cell has a call of 'CD20'"),
    ],
)
def test_a_setting_that_no_file_matches_is_refused(tmp_path, source, message):
    with pytest.raises(StudyError, match=message):
        load_raw(write_study(tmp_path, patients=2, source=source))


def test_a_marker_is_the_same_across_files(tmp_path):
    write_study(tmp_path, patients=4, source={"markers": {"Dye 2": "PD-L1"}})
    for number, name in enumerate(["PD-L1", "pdl1", "PD.L1", "Dye 2"], 1):
        edit_csv(tmp_path / "cells" / f"P{number}.csv", lambda frame, name=name: frame.rename(columns={"CD8": name}))
    assert load_raw(tmp_path)["measurements"]["feature"].tolist() == ["PD-L1", "cell_type"]


def test_a_files_name_gives_its_patient_whatever_the_exporter_or_system_added(tmp_path):
    write_study(tmp_path, patients=2)
    edit_csv(tmp_path / "clinical.csv", lambda frame: frame.assign(id=["Zo\u00eb [1]", "O'Neil 1.2"]))
    (tmp_path / "cells" / "P1.csv").rename(tmp_path / "cells" / "Zoe\u0308 [1].tif_object_results.csv")
    (tmp_path / "cells" / "P2.csv").rename(tmp_path / "cells" / "o'neil 1.2.csv")
    assert set(owners(load_raw(tmp_path)["images"])) == {"Zo\u00eb [1]", "O'Neil 1.2"}


def test_the_thinned_sample_needs_the_spacing_check_turned_off(tmp_path, public_data):
    source = {"path": str(public_data / "vendor/halo/mskcc_TS_0001.csv"), "x": "", "y": "", "samples": "map.csv"}
    write_study(tmp_path, source=source | {"microns_per_pixel": 0.5})
    (tmp_path / "map.csv").write_text("slide,spot,patient\n" + "".join(f"TS_0001,{n},P1\n" for n in range(40)))
    with pytest.raises(StudyError, match="check_spacing: false"):
        load_raw(tmp_path)
    write_study(tmp_path, source=source | {"microns_per_pixel": 0.5, "check_spacing": False})
    assert load_raw(tmp_path)["images"].query("patient_id == 'P1'")["cell_count"].sum() == 1500
