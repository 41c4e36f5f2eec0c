import tarfile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from models_ml.extractors.scans.masks import box_mask, read_labels, read_mask
from models_ml.extractors.scans.volumes import read_scan
from tests.scan_files import noise, rectangle, saved, volume, write_rtstruct, write_series
from warehouse.errors import StudyError


@pytest.fixture
def scan():
    return volume(noise())


@pytest.fixture
def labels():
    voxels = np.zeros((6, 12, 14), np.uint8)
    voxels[1:4, 2:8, 3:6] = 1
    voxels[4, 8:10, 7:12] = 2
    return voxels


def array(image):
    return sitk.GetArrayFromImage(sitk.DICOMOrient(image, "LPS"))


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "IRP"])
@pytest.mark.parametrize("finer", [1, 2])
def test_a_mask_is_aligned_whatever_its_grid(tmp_path, scan, labels, orientation, finer):
    cropped = sitk.Expand(volume(labels)[2:13, 1:11, 1:], [finer] * 3, sitk.sitkNearestNeighbor)
    path = saved(sitk.DICOMOrient(cropped, orientation), tmp_path / "mask.nii.gz")
    mask = read_mask(path, scan, ["1"])
    assert (mask.GetPixelID(), mask.GetOrigin(), mask.GetSize()) == (sitk.sitkUInt8, scan.GetOrigin(), scan.GetSize())
    np.testing.assert_array_equal(array(mask), labels == 1)
    np.testing.assert_array_equal(array(read_labels(path, scan)), labels)


def test_an_oblique_scan_takes_its_mask_and_contours(tmp_path, scan, labels):
    drawn = volume(labels)
    for image in (scan, drawn):
        image.SetDirection(sitk.Euler3DTransform((0, 0, 0), 0.3, -0.2, 0.5).GetMatrix())
    scan = read_scan(write_series(tmp_path / "ct", scan))
    contours = write_rtstruct(tmp_path / "RS", {"1": [rectangle(drawn, z, (2, 8), (3, 6)) for z in (1, 2, 3)]})
    for path in (contours, saved(sitk.DICOMOrient(drawn, "RAS"), tmp_path / "mask.nii")):
        np.testing.assert_array_equal(array(read_mask(path, scan, ["1"])), labels == 1)


def test_a_mask_half_a_voxel_off_lands_alike_in_every_orientation(tmp_path, scan, labels):
    shifted = volume(labels, origin=(-10.6, 7.45, -38.75))
    found = [
        array(read_labels(saved(sitk.DICOMOrient(shifted, way), tmp_path / f"{way}.nrrd"), scan))
        for way in ("LPS", "RAI")
    ]
    np.testing.assert_array_equal(*found)
    assert found[0].sum() == labels.sum()


def test_labels_are_chosen_by_value(tmp_path, scan, labels):
    path = saved(volume(labels.astype(np.float32)), tmp_path / "mask.mha")
    np.testing.assert_array_equal(array(read_mask(path, scan, ["2.0", "7"])), labels == 2)
    np.testing.assert_array_equal(array(read_mask(path, scan, ["1", "02"])), labels > 0)
    with pytest.raises(StudyError, match=r"several regions: '1', '2'. State `mask_labels` in study.yml"):
        read_mask(path, scan)
    with pytest.raises(StudyError, match=r"none of the `mask_labels` 'GTV'. It has '1', '2'"):
        read_mask(path, scan, ["GTV"])
    only = saved(volume((labels == 1) * np.uint8(255)), tmp_path / "only.nii")
    np.testing.assert_array_equal(array(read_mask(only, scan)), labels == 1)


def test_slicer_segments_are_chosen_by_name(tmp_path, scan, labels):
    layers = sitk.Compose([volume(np.ones_like(labels)), volume(labels)])
    for number, (name, layer, value) in enumerate([("Body", 0, 1), ("Tumour", 1, 1), ("Node", 1, 2)]):
        for key, text in {"Name": name, "Layer": layer, "LabelValue": value}.items():
            layers.SetMetaData(f"Segment{number}_{key}", str(text))
    path = saved(layers, tmp_path / "a.seg.nrrd")
    np.testing.assert_array_equal(array(read_mask(path, scan, ["tumour"])), labels == 1)
    with pytest.raises(StudyError, match="'Body', 'Tumour', 'Node'"):
        read_mask(path, scan)
    with pytest.raises(StudyError, match="by name"):
        read_mask(path, scan, ["1"])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda inside: volume(inside * 0), "is empty"),
        (lambda inside: volume(inside, origin=(200, 7, -40)), "lies outside the scan"),
        (lambda inside: volume(inside, origin=(-11, 7, -45)), "cut off"),
        (lambda inside: sitk.GetImageFromArray(inside), "the scan's size but not its place"),
        (lambda inside: volume(inside * 0.7), "needs a threshold"),
        (lambda inside: volume(noise()), "may be a scan"),
        (lambda inside: volume(noise() + 1024), "is a scan, not a mask"),
        (lambda inside: sitk.Compose([volume(inside)] * 3), "colours"),
        (lambda inside: volume(inside, spacing=(0.1, 0.1, 0.1)), "covers the centre of no voxel"),
    ],
)
def test_a_mask_that_does_not_fit_is_refused(tmp_path, scan, labels, make, message):
    with pytest.raises(StudyError, match=message):
        read_mask(saved(make((labels == 1).astype(np.uint8)), tmp_path / "mask.nrrd"), scan)


def test_lobes_may_reach_beyond_the_scan_but_not_miss_it(tmp_path, scan, labels):
    np.testing.assert_array_equal(
        array(read_labels(saved(volume(labels), tmp_path / "a.nii"), scan[:, :, 2:])), labels[2:]
    )
    with pytest.raises(StudyError, match="lies outside the scan"):
        read_labels(saved(volume(labels, origin=(0, 0, 500)), tmp_path / "b.nii"), scan)


@pytest.fixture
def rtstruct(tmp_path, scan):
    hollow = [rectangle(scan, z, (2, 9), (3, 10)) for z in (1, 2, 3)] + [rectangle(scan, 2, (4, 6), (5, 8))]
    rois = {"GTV-1": [*hollow, hollow[0]], "Node": [rectangle(scan, 3, (7, 11), (8, 12))], "Iso": [[(0, 9, -35)]]}
    return write_rtstruct(tmp_path / "RS", rois)


@pytest.mark.parametrize("orientation", ["LPS", "RAI", "SLA"])
def test_contours_are_filled_with_their_holes(rtstruct, scan, orientation):
    scan = sitk.DICOMOrient(scan, orientation)
    expected = np.zeros((6, 12, 14), bool)
    expected[1:4, 2:9, 3:10] = True
    expected[2, 4:6, 5:8] = False
    np.testing.assert_array_equal(array(read_mask(rtstruct, scan, [" gtv-1"])), expected)
    expected[3, 7:11, 8:12] = True
    np.testing.assert_array_equal(array(read_mask(rtstruct, scan, ["GTV-1", "NODE"])), expected)


def test_contours_fill_a_scan_that_was_resampled(rtstruct, scan):
    thin = sitk.Expand(scan, [1, 1, 3])
    expected = array(read_mask(rtstruct, scan, ["GTV-1"])).repeat(3, axis=0)
    np.testing.assert_array_equal(array(read_mask(rtstruct, thin, ["GTV-1"])), expected)


def test_separate_lesions_of_one_roi_are_not_joined(tmp_path):
    scan = volume(noise((12, 12, 14)))
    path = write_rtstruct(tmp_path / "RS", {"GTV": [rectangle(scan, z, (2, 4), (3, 5)) for z in (1, 2, 4, 5, 9)]})
    assert np.flatnonzero(array(read_mask(path, scan)).any(axis=(1, 2))).tolist() == [1, 2, 4, 5, 9]


def test_contours_of_another_scan_are_refused(tmp_path, rtstruct, scan):
    with pytest.raises(StudyError, match=r"several regions: 'Node', 'GTV-1'\."):
        read_mask(rtstruct, scan)
    with pytest.raises(StudyError, match="cut off"):
        read_mask(rtstruct, scan[:, :, 2:], ["GTV-1"])
    other = read_scan(write_series(tmp_path / "other", scan, lambda _: {"FrameOfReferenceUID": "1.2.3"}))
    with pytest.raises(StudyError, match="different DICOM frames of reference"):
        read_mask(rtstruct, other, ["GTV-1"])
    slanted = write_rtstruct(tmp_path / "slanted", {"GTV": [[(-8, 9, -38), (-3, 9, -38), (-3, 15, -31)]]})
    with pytest.raises(StudyError, match="do not lie in the scan's slices"):
        read_mask(slanted, scan)


@pytest.mark.parametrize("delimited", [False, True])
def test_an_rtstruct_cut_short_is_refused(rtstruct, scan, delimited):
    whole = pydicom.dcmread(rtstruct)
    for element in whole.iterall():
        element.is_undefined_length = delimited and element.VR == "SQ"
    whole.save_as(rtstruct)
    content = rtstruct.read_bytes()
    assert array(read_mask(rtstruct, scan, ["GTV-1"])).sum() == 141
    for length in range(len(content) - 600, len(content) - 8, 2):
        rtstruct.write_bytes(content[:length])
        with pytest.raises(StudyError, match="cut short"):
            read_mask(rtstruct, scan, ["GTV-1"])


@pytest.mark.parametrize("orientation", ["LPS", "IAR"])
def test_a_box_holds_the_voxels_whose_centres_it_covers(scan, labels, orientation):
    scan = sitk.DICOMOrient(scan, orientation)
    np.testing.assert_array_equal(array(box_mask(scan, (-7, 8.5, -38), (-8.6, 13.5, -32))), labels == 1)
    with pytest.raises(StudyError, match=r"the box lies outside the scan: it spans x 7 to 9.*the scan x -11 to 0"):
        box_mask(scan, (7, -8.5, -38), (8.6, -13.5, -32))


def test_ibsi_dicom_and_rtstruct_equal_its_nifti_files(public_data, tmp_path):
    folder = public_data / "imaging" / "ibsi" / "ct_phantom"
    with tarfile.open(folder / "dicom.tar.xz") as archive:
        for member in archive:
            if member.isfile():
                (tmp_path / member.name.rpartition("/")[2]).write_bytes(archive.extractfile(member).read())
    scan = read_scan(list(tmp_path.iterdir()))
    np.testing.assert_array_equal(array(scan), array(read_scan([folder / "image.nii.gz"])))
    drawn, theirs = (array(read_mask(path, scan)) for path in (tmp_path / "DCM_RS_00060.dcm", folder / "mask.nii.gz"))
    assert theirs.sum() == 125_256
    assert (drawn != theirs).sum() <= 2  # Their centres are within a micron of the contour.
