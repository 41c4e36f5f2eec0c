"""Small files with the headers that each program writes."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.cell_files import read_file
from warehouse.errors import StudyError

WEIGHTING = "(Normalized Counts, Total Weighting)"
INFORM = {
    "Path": "C:\\scans",
    "Sample Name": ["s_[100,200].im3", "s_[100,200].im3", "s_[900,200].im3"],
    "Tissue Category": "Tumor",
    "Phenotype": ["CD8+", "other", ""],
    "Cell ID": [1, 2, 1],
    "Total Cells": "",
    "Cell X Position": [1, 2, 1],
    "Cell Y Position": [5, 6, 5],
    "Distance from Tissue Category Edge (pixels)": "#N/A",
    "Nucleus Area (pixels)": 90,
    "Nucleus Area (percent)": "0.17 %",
    f"Entire Cell PD-L1 (Opal 520) Mean {WEIGHTING}": [0.5, 1.5, 2.5],
    f"Entire Cell PD-L1 (Opal 520) Max {WEIGHTING}": 9,
    "Slide ID": "s",
    "Confidence": "97.57 %",
}
HALO = {"Object Id": [0, 1, 2], "XMin": [0, 4, 8], "XMax": [2, 6, 10], "YMin": 0, "YMax": 2}


@pytest.fixture
def read(tmp_path):
    def cells(columns, name="a.txt", **options):
        if columns is not None:
            (tmp_path / name).parent.mkdir(exist_ok=True)
            pd.DataFrame(columns).to_csv(tmp_path / name, sep="\t", index=False)
        return read_file(tmp_path / name, **options)

    return cells


def as_r_writes(columns):
    return {"".join(each if each.isalnum() else "." for each in name): values for name, values in columns.items()}


@pytest.mark.parametrize("rewrite", [dict, as_r_writes])
def test_inform_fields_that_each_start_at_the_origin_are_separate_images(read, rewrite):
    file, cells, features = read(rewrite(INFORM))
    assert (file.format, file.in_microns) == ("inform", False)
    assert [name.replace("PD_", "PD-") for name in features] == [
        "nucleus_area_px",
        "PD-L1_cell_mean",
        "phenotype",
        "tissue_category",
    ]
    assert pd.factorize(cells["raw_image_key"])[0].tolist() == [0, 0, 1]
    assert cells[["x_min", "y_min", features[1]]].to_numpy().tolist() == [[1, 5, 0.5], [2, 6, 1.5], [1, 5, 2.5]]


def test_consolidated_inform_in_microns(read):
    columns = {
        name.replace("Area (pixels", "Area (square microns").replace("pixels", "microns"): values
        for name, values in INFORM.items()
    }
    del columns["Phenotype"]
    columns |= {"Sample Name": "s.qptiff", "Annotation ID": ["s_[1,2]", "s_[3,4]", "s_[3,4]"]}
    columns |= {"Phenotype CD3": ["CD3+", "CD3+", "CD3-"], "Phenotype FoxP3": ["FoxP3+", "FoxP3-", "FoxP3+"]}
    file, cells, features = read(columns, phenotypes={"Treg": ["CD3+", "FOXP3+"]})
    assert file.in_microns
    assert [image["image"] for image in file.images] == ["s_[1,2]", "s_[3,4]"]
    assert {"nucleus_area_um2", "phenotype_CD3", "phenotype_FoxP3"} <= set(features)
    assert cells["Treg"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("classes", "x", "area", "mean", "in_microns"),
    [
        ("Class", "Centroid X µm", "Nucleus: Area", "Nucleus: CD8 (Opal 520) mean", True),
        ("Classification", "Centroid X \u03bcm", "Nucleus: Area µm^2", "CD8: Nucleus: Mean", True),
        ("Classification", "Centroid X Âµm", "Nucleus: Area Âµm^2", "Nucleus: CD8: Mean", True),
        ("Class", "Centroid.X.µm", "Nucleus..Area.µm.2", "CD8..Nucleus..Mean", True),
        ("Class", "Centroid X px", "Nucleus: Area", "Nucleus: CD8 mean", False),
    ],
)
def test_qupath_old_and_new_give_the_same_names(read, classes, x, area, mean, in_microns):
    columns = {"Image": "a.tif", classes: ["CD3: FOXP3", "CD3", ""], x: [1, 2, 3], x.replace("X", "Y"): 7, area: 20}
    columns |= {mean: 0.5, "Smoothed: 50 µm: CD8: Mean": 1, "Delaunay: Mean distance": 1}
    file, cells, features = read(columns, phenotypes={"helper": "CD3+ FOXP3-"})
    assert (file.format, file.in_microns) == ("qupath", in_microns)
    assert features == [f"nucleus_area_{'um2' if in_microns else 'px'}", "CD8_nucleus_mean", "helper", "classification"]
    assert cells[["x_min", "y_min", "helper"]].to_numpy().tolist() == [[1, 7, 0], [2, 7, 1], [3, 7, 0]]


def test_annotations_among_qupath_cells_are_counted_and_not_read(read):
    file, cells, _ = read({"Object type": ["Annotation", "Cell"], "Centroid X µm": [1, 2], "Centroid Y µm": 0})
    assert (cells["x_min"].tolist(), file.images[0]["filtered_count"]) == ([2], 1)


def test_mcmicro(read):
    columns = {"CellID": [1], "CD45_cellMask": 3, "X_centroid": 4, "Y_centroid": 5, "row_centroid": 5, "Area": 9}
    file, cells, features = read(columns | {"Orientation": 0.3})
    assert (file.format, features) == ("mcmicro", ["CD45_cell", "cell_area_px"])
    assert cells[["x_min", "y_min"]].to_numpy().tolist() == [[4, 5]]


def test_steinbock_joins_by_object_and_takes_the_first_centroid_as_y(read):
    read({"Object": [2, 1], "area": [20, 10], "centroid-0": [8, 7], "centroid-1": [2, 1]}, "regionprops/a.csv")
    file, cells, features = read({"Object": [1, 2], "CD8": [0.1, 0.2]}, "intensities/a.csv")
    assert file.format == "steinbock"
    assert cells[["x_min", "y_min", *features]].to_numpy().tolist() == [[1, 7, 0.1, 10], [2, 8, 0.2, 20]]
    with pytest.raises(StudyError, match="do not list the same objects"):
        read({"Object": [1, 3], "CD8": 0}, "intensities/a.csv")


@pytest.mark.parametrize("matrix", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_anndata(read, tmp_path, monkeypatch, matrix):
    monkeypatch.setattr("warehouse.readers.h5ad.BATCH_VALUES", 14)  # Two cells at a time.
    obs = {"imageid": ["a", "a", "b"], "leiden": pd.Categorical(["1", None, "2"]), "survival": [1.5, 2.5, 3.5]}
    anndata.AnnData(
        matrix(np.array([[1.0, 0], [0, 2], [3, 4]])),
        pd.DataFrame(obs, index=list("xyz")),
        pd.DataFrame(index=["CD8", "PanCK"]),
        obsm={"spatial": np.array([[1, 10], [2, 20], [3, 30]])},
    ).write_h5ad(tmp_path / "a.h5ad")
    file, cells, features = read(None, "a.h5ad")
    assert (file.format, [image["image"] for image in file.images]) == ("anndata", ["a", "b"])
    assert features == ["CD8", "PanCK", "leiden"]
    assert cells[["x_min", "y_min", *features]].to_numpy().tolist() == [
        [1, 10, 1, 0, "1"],
        [2, 20, 0, 2, None],
        [3, 30, 3, 4, "2"],
    ]
    with pytest.raises(StudyError, match=r"b\.h5ad is damaged"):
        read(HALO, "b.h5ad")


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (INFORM | {"Cell ID": "all", "Cell X Position": ""}, "an inForm summary"),
        ({"Sample Name": ["a"], "Tissue Category": "Tumor", "Region ID": 1}, "an inForm table of tissue"),
        ({"Image Location": ["a.tif"], "Total Cells": 5}, "a HALO summary"),
        ({"Object type": ["Annotation"], "Centroid X µm": 1, "Centroid Y µm": 1}, "a QuPath export of annotations"),
        ({"Name": ["A-1"], "Centroid X µm": 1, "Centroid Y µm": 1, "Num Detections": 9}, "a QuPath export of annot"),
        ({"Object": [1], "Neighbor": 2, "Distance": 3}, "steinbock's list of neighbours"),
    ],
)
def test_other_exports_are_refused_by_name(read, columns, name):
    with pytest.raises(StudyError, match=f"a.txt is not a table of cells. It is {name}"):
        read(columns)


def test_a_marker_named_like_a_class_is_a_feature(read):
    file, _, _ = read({"x": [1], "y": 1, "HLA class I": 0, "class_probability": 1, "class": 2}, x="x", y="y")
    assert [column["feature"] for column in file.columns if column["is_category"]] == ["class"]


def test_markers_are_renamed_before_phenotypes_are_defined(read):
    columns = HALO | {"Dye 2 Positive": [1, 1, 0], "CD3 (Opal 570) Positive": [1, "", ""], "PD-L1 Positive": 0}
    file, cells, features = read(
        columns, markers={"dye 2": "FOXP3", "Opal 570": "CD3e"}, phenotypes={"Treg": "CD3e+FOXP3+ PDL1-"}
    )
    assert features == ["FOXP3_positive", "CD3e_positive", "PD-L1_positive", "Treg"]
    assert cells["Treg"].fillna(-1).tolist() == [1, -1, 0]
    assert not file.unmet


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("CD3 FOXP3", "with its sign"),
        ("CD4+", "no calls of 'CD4'"),
        ("CD3+", "row 3, column 'CD3': '0.4' is not a call"),
    ],
)
def test_a_phenotype_that_cannot_be_called_is_refused(read, definition, message):
    with pytest.raises(StudyError, match=message):
        read({"x": 1, "y": 1, "CD3": [0, 0.4]}, x="x", y="y", phenotypes={"T": definition})


@pytest.mark.parametrize(
    ("name", "kind", "rows", "images"),
    [
        ("halo/spiat_tiny_halo.csv", "halo", 10, 1),
        ("halo/mskcc_TS_0001.csv", "halo", 1500, 22),
        ("halo/reconstructed/TMA1__3_B.csv", "halo", 3803, 1),
        ("halo/reconstructed/TMA2__3_B.csv", "halo", 3008, 1),
        ("halo/reconstructed/TMA3__7_B.csv", "halo", 1850, 1),
        ("inform/FIHC4__0929309_HP_IM3_2_cell_seg_data.txt", "inform", 270, 1),
        ("inform/FIHC4__0929309_HP_IM3_3_cell_seg_data.txt", "inform", 215, 1),
        ("inform/FIHC4_merge_cell_seg_data.txt", "inform", 619, 4),
        ("mcmicro/exemplar-001--unmicst_cell.csv", "mcmicro", 3000, 1),
        ("qupath/SLD_0000736.vsi - 20x_01 Detections.txt", "qupath", 998, 1),
        ("qupath/cdQuPath_sample2.qptiff.tsv.gz", "qupath", 282, 1),
        ("steinbock/intensities/20210305_NE_mockData1_001.csv", "steinbock", 17, 1),
        ("steinbock/intensities/20210305_NE_mockData1_002.csv", "steinbock", 21, 1),
        ("steinbock/intensities/20210305_NE_mockData1_003.csv", "steinbock", 25, 1),
    ],
)
def test_real_exports(public_data, name, kind, rows, images):
    file, cells, _ = read_file(public_data / "vendor" / name)
    assert (file.format, cells["x_min"].count(), len(file.images)) == (kind, rows, images)


def test_a_real_export_with_decimal_commas_equals_the_one_with_points(public_data):
    stem = str(public_data / "vendor" / "inform" / "FIHC4__0929309_HP_IM3_2")
    points, commas = (read_file(f"{stem}{end}_cell_seg_data.txt")[1] for end in ("", "_comma"))
    pd.testing.assert_frame_equal(points.drop(columns="raw_image_key"), commas.drop(columns="raw_image_key"))


@pytest.mark.parametrize(
    "name", ["inform/FIHC4__0929309_HP_IM3_2_cell_seg_data_summary.txt", "qupath/cuisto_annotations_not_cells.tsv"]
)
def test_real_exports_that_are_not_cells(public_data, name):
    with pytest.raises(StudyError, match="is not a table of cells"):
        read_file(public_data / "vendor" / name)
