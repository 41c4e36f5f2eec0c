import itertools

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from PIL import Image

from cli.demo.chest import CARINA, LEFT_FORK, RIGHT_FORK, simulated_chest
from models_ml.extractors.lung.anatomy import LOBES, NODES
from models_ml.extractors.lung.graph import write_lung_graph
from models_ml.extractors.lung.lobes import own_lobes
from models_ml.extractors.lung.structures import find_structures
from warehouse.config.lung import LobeLabels, Lung
from warehouse.errors import StudyError

SETTINGS = Lung(lobes="approximate", encoder="resnet18")
TREE = [(0, 1), (1, 2), (1, 3), (2, 4), (2, 5), (3, 6), (3, 7), (3, 8)]
PLACE = ["x_mm", "y_mm", "z_mm"]


def graph(folder, weights, scan, tumour, lobes=None):
    folder.mkdir()
    write_lung_graph(folder, scan, tumour, lobes, SETTINGS, weights, None)
    edges = list(pd.read_parquet(folder / "edges.parquet").itertuples(index=False, name=None))
    return pd.read_parquet(folder / "nodes.parquet"), edges, np.load(folder / "tumour.npy")


def assert_same(one, other):
    np.testing.assert_allclose(one[0][PLACE], other[0][PLACE], atol=1e-6)
    np.testing.assert_array_equal(np.stack(one[0]["features"]), np.stack(other[0]["features"]))
    assert one[1] == other[1]
    np.testing.assert_array_equal(one[2], other[2])


def changed(image, change):
    """The image with its array, (z, y, x), passed through a function."""
    result = sitk.GetImageFromArray(np.ascontiguousarray(change(sitk.GetArrayFromImage(image))))
    result.CopyInformation(image)
    return result


def places(image):
    axes = zip(image.GetOrigin(), image.GetSpacing(), image.GetSize(), strict=True)
    return np.meshgrid(*[first + step * np.arange(n) for first, step, n in axes][::-1], indexing="ij")[::-1]


def ball(image, centre, radius):
    return sum((axis - at) ** 2 for axis, at in zip(places(image), centre, strict=True)) <= radius**2


def structures(scan, tumour, lobes=None, settings=SETTINGS):
    return find_structures(scan, tumour, lobes, settings, None)


def test_a_chest_gives_ten_nodes_in_their_true_places(chest, resnet18, tmp_path):
    nodes, edges, crop = graph(tmp_path / "graph", resnet18, *chest)

    assert list(nodes["node"]) == list(NODES)
    assert list(nodes["node_number"]) == list(range(10))
    assert list(nodes["kind"]) == 4 * ["airway"] + 5 * ["lobe"] + ["tumour"]
    assert edges == sorted([*TREE, (5, 9)])
    assert not nodes["is_approximate"].any()
    np.testing.assert_allclose(nodes[PLACE][:4], [(0, -9, 80), CARINA, LEFT_FORK, RIGHT_FORK], atol=4)
    for image, label, node in [(chest[1], 1, 9), *((chest[2], label, label + 3) for label in range(1, 6))]:
        true = sitk.LabelShapeStatisticsImageFilter()
        true.Execute(image)
        np.testing.assert_allclose(nodes.loc[node, PLACE].astype(float), true.GetCentroid(label), atol=1e-6)
        assert nodes.loc[node, "volume_ml"] == pytest.approx(true.GetPhysicalSize(label) / 1000)
    features = np.stack(nodes["features"])
    assert (features.shape, features.dtype, len(np.unique(features, axis=0))) == ((10, 512), np.float32, 10)
    assert (crop.shape, crop.dtype) == ((64, 64, 64), np.int16)
    assert crop[28:36, 28:36, 28:36].mean() == pytest.approx(20, abs=25)
    assert (crop[16:48, 16:48, 16:48] > -410).sum() / 1000 == pytest.approx(nodes.loc[9, "volume_ml"], rel=0.15)
    with Image.open(tmp_path / "graph" / "check.jpg") as picture:
        red, green, blue = np.asarray(picture)[:400, :400].astype(int).transpose(2, 0, 1)
    rows, columns = np.nonzero((red > 200) & (green < 100) & (blue < 60))
    assert min(rows.min(), columns.min()) > 200  # From the front, the left lower lobe is at the bottom right.


@pytest.mark.parametrize("orientation", ["RAI", "SRP"])
def test_the_order_of_a_files_axes_changes_nothing(chest, resnet18, tmp_path, orientation):
    turned = [sitk.DICOMOrient(image, orientation) for image in chest[:2]]
    assert_same(graph(tmp_path / "a", resnet18, *chest[:2]), graph(tmp_path / "b", resnet18, *turned))


def test_an_oblique_scan_of_the_same_patient_gives_the_same_places(chest):
    turn = sitk.Euler3DTransform((0, 0, 0), 0.3, -0.2, 0.4)
    geometry = turn.TransformPoint((-180, -150, -110)), (3, 3, 3), turn.GetMatrix()
    scan, tumour, lobes = (
        sitk.Resample(image, (120, 100, 70), sitk.Transform(), interpolator, *geometry, outside)
        for image, interpolator, outside in zip(
            chest, (sitk.sitkLinear, sitk.sitkNearestNeighbor, sitk.sitkNearestNeighbor), (-1000, 0, 0), strict=True
        )
    )
    straight, oblique = structures(*chest), structures(scan, tumour, lobes)
    np.testing.assert_allclose(oblique.points + oblique.origin, straight.points + straight.origin, atol=6)
    assert oblique.edges == straight.edges


@pytest.mark.parametrize("lobe", LOBES)
def test_approximate_lobes_are_marked_and_find_the_tumours_lobe(lobe):
    found = structures(*simulated_chest(np.random.default_rng(LOBES.index(lobe)), lobe, radius_mm=9)[:2])
    assert found.edges == sorted([*TREE, (NODES.index(f"{lobe}_lobe"), 9)])
    assert found.is_approximate == (False,) * 4 + (True,) * 5 + (False,)


@pytest.mark.parametrize(
    ("centre", "radius", "is_hole", "joined"),
    [
        ((80, 0, -42), 12, False, [4, 5]),  # Across the left fissure.
        ((-85, 0, -38), 18, False, [6, 7, 8]),
        ((80, 0, -12), 12, True, [4]),  # The lobe mask leaves the tumour out.
        ((80, 0, -42), 12, True, [4, 5]),
        ((135, 0, -39), 6, False, [4]),  # In the chest wall, by the fissure.
    ],
)
def test_the_tumour_joins_each_lobe_that_it_lies_in_or_the_nearest(chest, centre, radius, is_hole, joined):
    inside = ball(chest[0], centre, radius)
    lobes = changed(chest[2], lambda labels: labels * ~(inside & is_hole))
    found = structures(chest[0], changed(chest[1], lambda _: inside.astype(np.uint8)), lobes)
    assert [src for src, dst in found.edges if dst == 9] == joined


def test_a_tumour_in_pieces_is_centred_on_the_largest(chest):
    tumour = changed(chest[1], lambda mask: mask + 7 * ball(chest[0], (-66, -9, 24), 7).astype(np.uint8))
    found = structures(chest[0], tumour, chest[2])
    np.testing.assert_allclose(found.points[9], structures(*chest).points[9])
    assert [src for src, dst in found.edges if dst == 9] == [5, 6]


def test_the_airway_stops_before_a_hole_in_its_wall(chest):
    hole = ball(chest[0], (66, -9, -9), 8)
    airway = structures(changed(chest[0], lambda hu: np.where(hole, np.minimum(hu, -860), hu)), chest[1]).airway
    sound = structures(*chest).airway
    assert airway.mask.sum() == pytest.approx(sound.mask.sum(), rel=0.3)
    np.testing.assert_allclose(airway.landmarks.points, sound.landmarks.points, atol=4)


def test_a_bronchus_whose_fork_is_blocked_is_marked(chest):
    blocked = ball(chest[0], LEFT_FORK, 9)
    found = structures(changed(chest[0], lambda hu: np.where(blocked, 40, hu)), *chest[1:])
    assert found.is_approximate[:4] == (False, False, True, False)
    assert np.linalg.norm(found.points[2] + found.origin - LEFT_FORK) < 15


def test_a_pouch_on_the_left_main_bronchus_is_not_taken_for_a_mirrored_scan(chest):
    pouch = np.any([ball(chest[0], (9, 1 + step, -7 - step / 2), 5) for step in range(0, 22, 2)], axis=0)
    found = structures(changed(chest[0], lambda hu: np.where(pouch, -1000, hu)), *chest[1:])
    np.testing.assert_allclose(found.points, structures(*chest).points, atol=5)


def test_gas_in_the_gullet_and_stomach_is_neither_trachea_nor_lung(chest):
    x, y, z = places(chest[0])
    gas = ((x**2 + (y - 27) ** 2 < 100) & (z > -110)) | ball(chest[0], (50, 0, -140), 26)
    found = structures(changed(chest[0], lambda hu: np.where(gas, -1000, hu)), chest[1])
    sound = structures(*chest[:2])
    np.testing.assert_allclose(found.points, sound.points, atol=1)
    np.testing.assert_allclose(found.lobes.volumes_ml, sound.lobes.volumes_ml, rtol=0.01)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda hu, x, y, z: hu + 1024, "not the Hounsfield units"),
        (lambda hu, x, y, z: hu.clip(-160, 240), "not the Hounsfield units"),
        (lambda hu, x, y, z: (hu + 1000) / 2000, "not the Hounsfield units"),
        (lambda hu, x, y, z: np.where(ball_of(x, y, z - 3, 1), np.nan, hu), "not numbers"),
        (lambda hu, x, y, z: np.where((abs(x) < 125) & (abs(y) < 78), 40, hu), "only 0 ml of air"),
        (lambda hu, x, y, z: np.where(abs(x) < 60, 40, hu), "no trachea"),
        (lambda hu, x, y, z: np.where(ball_of(x - 14, y, z + 10, 11), 40, hu), "does not fork"),
        (lambda hu, x, y, z: hu[:, :, ::-1], "left and right seem to be swapped"),
        (lambda hu, x, y, z: hu[:, ::-1, ::-1], "seem to be swapped"),
        (lambda hu, x, y, z: hu[::-1], "Check the orientation"),
        (lambda hu, x, y, z: np.where((x > 110) & (abs(z + 50) < 20), -1000, hu), "One may be cut off"),
    ],
)
def test_a_scan_that_cannot_be_done_is_refused_with_the_reason(chest, change, reason):
    with pytest.raises(StudyError, match=reason):
        structures(changed(chest[0], lambda hu: change(hu, *places(chest[0]))), chest[1])


def ball_of(x, y, z, radius):
    return x**2 + y**2 + z**2 <= radius**2


def test_a_scan_of_the_wrong_size_is_refused(chest):
    with pytest.raises(StudyError, match="slices are 9 mm apart"):
        structures(*(image[:, :, ::3] for image in chest))
    with pytest.raises(StudyError, match="not a whole chest"):
        structures(*(image[:, :, 30:50] for image in chest))
    with pytest.raises(StudyError, match="stops short"):
        structures(chest[0][:, :, 34:], chest[2][:, :, 34:] == 1)
    with pytest.raises(StudyError, match="out of the side of the scan"):
        structures(*(image[22:] for image in chest))


def test_a_tumour_mask_that_is_empty_or_far_away_is_refused(chest):
    with pytest.raises(StudyError, match="tumour mask is empty"):
        structures(chest[0], chest[1] * 0)
    far = changed(chest[1], lambda _: ball(chest[0], (-135, 90, 90), 6).astype(np.uint8))
    with pytest.raises(StudyError, match="more than 50 mm from the lungs"):
        structures(chest[0], far)


def test_a_lobe_mask_may_have_any_labels_if_they_are_stated(chest):
    theirs = changed(chest[2], lambda labels: np.array([3, 10, 11, 12, 13, 314], np.int16)[labels])
    with pytest.raises(StudyError, match=r"has no left upper lobe.*'10', '11'.*`lobe_labels`"):
        structures(*chest[:2], theirs)
    stated = Lung(lobe_labels=dict(zip(LOBES, ["10", "11", "12", "13", "314"], strict=True)))
    np.testing.assert_array_equal(structures(*chest[:2], theirs, stated).points, structures(*chest).points)


def test_any_two_lobes_swapped_contradict_the_anatomy(chest):
    found = structures(*chest)
    for one, other in itertools.combinations(range(5), 2):
        labels = LobeLabels(**{LOBES[one]: other + 1, LOBES[other]: one + 1})
        with pytest.raises(StudyError, match=r"in the lobe mask, the .* lobe is (on the patient's|not)"):
            own_lobes(found.lobes.mask, labels, found.chest, found.airway.landmarks.carina)
    with pytest.raises(StudyError, match="lies on the scan's lungs"):
        structures(
            changed(
                chest[0],
                lambda hu: np.where(places(chest[0])[1] > -20, np.where(sitk.GetArrayFromImage(chest[2]), 40, hu), hu),
            ),
            *chest[1:],
        )


@pytest.mark.parametrize(
    ("files", "joined", "carina"),
    [
        (("ct_lidc_0314/ct", "ct_lidc_0314/nodules"), "right_upper_lobe", (-20, 172, -485)),
        (("ct_nsclc_lung1_001/ct", "ct_nsclc_lung1_001/tumour"), "left_upper_lobe", (-11, -198, -418)),
        (("pyradiomics/lung1_chest_ct", "pyradiomics/lung1_chest_tumour"), "right_upper_lobe", (4, -124, -658)),
    ],
)
def test_real_scans(public_data, resnet18, tmp_path, files, joined, carina):
    """The carinas are this extractor's, checked in its pictures by a model. Two of the scans leak below -775 HU."""
    images = [sitk.ReadImage(public_data / "imaging" / f"{name}.nii.gz") for name in files]
    nodes, edges, _ = stored = graph(tmp_path / "a", resnet18, *images)
    assert edges == sorted([*TREE, (NODES.index(joined), 9)])
    np.testing.assert_allclose(nodes.loc[1, PLACE].astype(float), carina, atol=5)
    assert_same(stored, graph(tmp_path / "b", resnet18, *(sitk.DICOMOrient(image, "AIR") for image in images)))


@pytest.mark.parametrize(
    "files",
    [
        ("ct_abdomen_totalseg/ct_sm", "ct_abdomen_totalseg/ct_sm_stomach"),
        ("ibsi/ct_phantom/image", "ibsi/ct_phantom/mask"),
    ],
)
def test_a_real_abdomen_and_half_a_chest_are_refused(public_data, files):
    with pytest.raises(StudyError, match=r"not a whole chest|may be cut off"):
        structures(*(sitk.ReadImage(public_data / "imaging" / f"{name}.nii.gz") for name in files))
