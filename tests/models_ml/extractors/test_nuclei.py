import numpy as np
import pandas as pd
import pytest
import tifffile

from benchmarks.nuclei import accuracy
from benchmarks.segmentation_scores import scores
from cli.demo.slides_tissue import draw_slide
from models_ml.extractors.nuclei import neighbours, outlines
from models_ml.extractors.nuclei.stains import REFERENCE_COLOURS, Stains, is_stained
from tests.slides import draw, grid, nuclei_of, save
from warehouse.errors import StudyError

COLOURS = ["rMean", "gMean", "bMean"]


@pytest.mark.parametrize("microns", [0.25, 0.32, 0.5])
def test_ellipses_are_measured_in_microns_at_any_magnification(tmp_path, microns):
    found = nuclei_of(save(tmp_path / "a.tif", draw(grid(), microns=microns), microns))
    assert len(found) == 100
    assert np.abs(found[["x_um", "y_um"]].to_numpy() % 20 - 10).max() < 0.2
    expected = {"area": np.pi * 15, "major": 10, "minor": 6, "ratio": 10 / 6, "distMin": 20, "distMax": 20 * 2**0.5}
    assert found.median()[list(expected)].to_dict() == pytest.approx(expected, rel=0.06)


def test_tiling_changes_nothing(tmp_path):
    path = save(tmp_path / "a.png", draw_slide(np.random.default_rng(0), 0.25, 1.3, 0.3), 0.25)
    whole = nuclei_of(path)
    assert len(whole) > 150
    pd.testing.assert_frame_equal(nuclei_of(path, tile_blocks=1), whole, atol=1e-3)


def test_a_nucleus_centred_on_a_corner_of_tiles_is_counted_once(tmp_path):
    nuclei = [(x, y, 5, 3) for x in (32, 64, 96) for y in (32, 64, 96)]
    assert len(nuclei_of(save(tmp_path / "a.png", draw(nuclei, 128)), 0.5, tile_blocks=1)) == 9


def test_a_pyramid_gives_what_the_plain_picture_does(tmp_path):
    rgb = draw(grid(), microns=0.25)
    with tifffile.TiffWriter(tmp_path / "tiled.tif") as tiff:
        for shrink in (1, 4):
            scale = {"resolution": (4e4 / shrink,) * 2, "resolutionunit": "centimeter"}
            tiff.write(rgb[::shrink, ::shrink], tile=(128, 128), subfiletype=int(shrink > 1), **scale)
    plain = nuclei_of(save(tmp_path / "plain.png", rgb), 0.25)
    pd.testing.assert_frame_equal(nuclei_of(tmp_path / "tiled.tif"), plain)


def test_touching_nuclei_are_split_and_a_giant_one_is_kept_but_a_fold_is_nobodys_neighbour(tmp_path):
    ordinary = [each for each in grid() if each[0] < 100]
    special = [(140, 30, 4, 4), (147, 30, 4, 4), (150, 80, 9, 8), (150, 150, 14, 12)]
    found = nuclei_of(save(tmp_path / "a.png", draw(ordinary + special)), 0.5)
    found = found[found["x_um"] > 100].sort_values("area")
    assert found["area"].tolist() == pytest.approx([49, 49, np.pi * 72, np.pi * 168], rel=0.1)
    assert found["distMin"].iloc[:2].tolist() == pytest.approx([7, 7], abs=0.5)
    assert found["distMin"].isna().tolist() == [False, False, False, True]


def stained(rgb, nuclei, haematoxylin=0.0, eosin=0.0):
    """With more stain in some discs, given as x, y and radius in µm."""
    y, x = (np.indices(rgb.shape[:2]) + 0.5) * 0.5
    inside = sum(np.clip(2 * (radius - np.hypot(x - cx, y - cy)) + 0.5, 0, 1) for cx, cy, radius in nuclei)
    return (rgb * np.exp(-inside[..., None] * ([haematoxylin, eosin] @ REFERENCE_COLOURS))).astype(np.uint8)


def test_an_open_nucleus_is_measured_and_not_its_nucleolus(tmp_path):
    rgb = stained(draw([each for each in grid() if each[0] < 100]), [(150, 100, 7)], 0.5, -0.3)
    rgb = stained(stained(rgb, [(150, 100, 6)], -0.2), [(150, 100, 1.7)], 1.5)
    found = nuclei_of(save(tmp_path / "a.png", rgb), 0.5)
    assert found.loc[found["x_um"] > 100, "area"].tolist() == pytest.approx([np.pi * 49], rel=0.1)


def test_a_later_outline_replaces_a_nucleolus_and_touches_a_neighbour_but_repeats_nothing():
    circles = [(20, 20, 3), (20, 20, 10), (21, 20, 9), (38, 20, 10), (45, 20, 12)]
    shapes = np.array([(x, y, radius, 0, radius) for x, y, radius in circles], float)
    labels = outlines.painted(shapes, np.ones((5, 32)), 40, 60, 0.2)
    assert np.unique(labels).tolist() == [0, 2, 4]
    assert labels[20, [11, 20, 28, 30, 47]].tolist() == [2, 2, 2, 4, 4]


def test_red_cells_are_not_nuclei(tmp_path):
    rgb = stained(draw(grid()), [(20, 20, 3.5), (60, 60, 3.5)], eosin=2.5)
    assert len(nuclei_of(save(tmp_path / "a.png", rgb), 0.5)) == 100


def test_nuclei_cut_by_the_slides_border_are_found_up_to_it(tmp_path):
    found = nuclei_of(save(tmp_path / "a.png", draw([*grid(), (0, 100, 5, 5), (100, 200, 5, 5)])), 0.5)
    assert len(found) == 102
    assert found["area"].nsmallest(2).tolist() == pytest.approx([np.pi * 12.5] * 2, rel=0.12)


def test_a_paler_slide_has_the_same_stains():
    rgb = draw_slide(np.random.default_rng(0), 0.5, 1.3, 0.3)
    pixels = rgb[is_stained(rgb)]
    dark, pale = Stains.fit(pixels), Stains.fit((255 * (pixels / 255) ** 0.4).round().astype(np.uint8))
    assert pale.colours == pytest.approx(dark.colours, abs=0.005)
    assert pale.tops == pytest.approx(0.4 * dark.tops, rel=0.02)


def test_green_ink_is_not_a_nucleus(tmp_path):
    rgb = draw(grid())
    rgb[32:48, 32:48] = 10, 90, 80
    assert len(nuclei_of(save(tmp_path / "a.png", rgb), 0.5)) == 100


def test_normalising_removes_a_difference_of_stains(tmp_path):
    other = np.array([[0.55, 0.76, 0.35], [0.2, 0.93, 0.3]])
    pictures = draw(grid()), draw(grid(), colours=0.7 * other)
    assert np.abs(pictures[0][20, 20].astype(int) - pictures[1][20, 20]).max() > 30
    assert Stains.fit(pictures[1].reshape(-1, 3)).colours == pytest.approx(other, abs=0.04)
    first, second = (nuclei_of(save(tmp_path / "a.png", each), 0.5)[COLOURS].mean() for each in pictures)
    assert first.to_numpy() == pytest.approx(second.to_numpy(), abs=3)
    assert np.argsort(first.to_numpy()).tolist() == np.argsort(-REFERENCE_COLOURS[0]).tolist()


def test_no_edge_crosses_glass(tmp_path):
    found = nuclei_of(save(tmp_path / "a.png", draw(grid(300), 300, glass=(120, 180))), 0.5)
    assert len(found) == 12 * 15
    assert found["distMax"].max() < 29


def everywhere(x, y):
    return np.ones(len(x), bool)


def test_distances_of_a_triangle_and_of_too_few_points():
    triangle = np.array([[0.0, 0], [3, 0], [0, 4]])
    assert neighbours.neighbour_distances(triangle, everywhere).to_numpy().tolist() == [
        [3.5, 4, 3],
        [4, 5, 3],
        [4.5, 5, 4],
    ]
    assert neighbours.neighbour_distances(triangle[:2], everywhere).isna().all(axis=None)


def test_triangulating_in_squares_is_exact(monkeypatch):
    points = np.random.default_rng(0).uniform(0, 2000, (1500, 2))
    whole = neighbours.neighbour_distances(points, everywhere)
    monkeypatch.setattr(neighbours, "_SQUARE_UM", 500)
    pd.testing.assert_frame_equal(neighbours.neighbour_distances(points, everywhere), whole)


def test_a_blank_slide_has_no_nuclei(tmp_path):
    assert nuclei_of(save(tmp_path / "a.png", np.full((300, 300, 3), 240, np.uint8)), 0.5).empty


@pytest.mark.parametrize(
    ("recorded", "stated", "message"),
    [
        (None, None, "never guessed"),
        (25_400 / 72, None, "never guessed"),
        (0.5, 0.25, "states 0.25"),
        (2, None, "2 µm"),
    ],
)
def test_the_pixel_size_is_never_guessed(tmp_path, recorded, stated, message):
    with pytest.raises(StudyError, match=message):
        nuclei_of(save(tmp_path / "a.tif", draw([], 40), recorded), stated)


def test_the_scores_on_paper():
    truth, found = np.array([[1, 1, 1, 1, 0, 2, 2, 0, 0]]), np.array([[1, 1, 1, 0, 0, 0, 0, 3, 3]])
    assert scores(truth, found) == (3 / (4 + 2 + 2), 0.5)
    assert scores(truth, truth) == (1, 1)


def test_accuracy_on_monuseg_does_not_slip(public_data):
    means = accuracy(public_data / "imaging" / "monuseg", with_baseline=False).mean()
    assert means["ours AJI"] > 0.615
    assert means["ours F1"] > 0.82


def test_real_tiles_give_comparable_features_at_20x_and_40x(public_data, tmp_path):
    from PIL import Image

    path = public_data / "imaging" / "monuseg" / "TCGA-IZ-8196-01A-01-BS1.png"
    with Image.open(path) as picture:
        picture.resize((540, 540), Image.Resampling.LANCZOS).save(tmp_path / "20x.jpg", quality=90)
    fine, coarse = nuclei_of(path, 0.25), nuclei_of(tmp_path / "20x.jpg", 0.25 / 0.54)
    assert len(coarse) == pytest.approx(len(fine), rel=0.05)
    assert coarse.mean().to_numpy() == pytest.approx(fine.mean().to_numpy(), rel=0.05)
