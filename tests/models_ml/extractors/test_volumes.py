import shutil
import struct

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid

from cli.demo.chest import simulated_chest
from models_ml.extractors.scans.units import check_hounsfield
from models_ml.extractors.scans.volumes import read_scan
from tests.scan_files import (
    dataset,
    noise,
    pixel_values,
    save_dicom,
    saved,
    simulated_lesion,
    volume,
    write_rtstruct,
    write_series,
)
from warehouse.errors import StudyError

ENDINGS = [".nii", ".nii.gz", ".nrrd", ".mha"]


@pytest.fixture(autouse=True)
def silent(capfd):
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture
def scan():
    return volume(noise())


def assert_same(found, expected):
    np.testing.assert_array_equal(sitk.GetArrayFromImage(found), sitk.GetArrayFromImage(expected))
    for part in ("GetOrigin", "GetSpacing", "GetDirection"):
        np.testing.assert_allclose(getattr(found, part)(), getattr(expected, part)(), atol=1e-4)


def patched(path, changes):
    """A NIfTI file with header fields overwritten: {offset: (format, value)}."""
    content = bytearray(path.read_bytes())
    for offset, (kind, value) in changes.items():
        struct.pack_into(kind, content, offset, value)
    path.write_bytes(content)
    return path


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("spelling", [str.lower, str.upper])
def test_a_file_is_read_under_any_name(tmp_path, scan, ending, spelling):
    turned = sitk.DICOMOrient(scan, "SRA")
    path = saved(turned, tmp_path / f"a{ending}").rename(tmp_path / f"Zoë 胸部 100%s [1].v2{spelling(ending)}")
    assert_same(read_scan([path]), turned)


def test_a_file_is_not_taken_for_its_namesake(tmp_path, scan):
    saved(volume(noise(seed=1)), tmp_path / "ct.nii")
    assert_same(read_scan([saved(scan, tmp_path / "ct.nii.gz")]), scan)


def test_big_endian_nifti_is_read(tmp_path, scan):
    path = saved(scan, tmp_path / "ct.nii")
    content, layout = path.read_bytes(), "i28xihxx8h3f4h8f3fhxx4f2i104x2h18f16x4s4x1008h"
    path.write_bytes(struct.pack(f">{layout}", *struct.unpack(f"<{layout}", content)))
    assert_same(read_scan([path]), scan)


def test_nifti_scaling_gives_hounsfield_units(tmp_path, scan):
    path = saved(volume((2 * (noise() + 1024)).astype(np.uint16)), tmp_path / "ct.nii")
    assert_same(read_scan([patched(path, {112: ("<f", 0.5), 116: ("<f", -1024)})]), scan)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_fourth_axis_of_one_is_dropped(tmp_path, scan, ending):
    assert_same(read_scan([saved(sitk.JoinSeries([scan]), tmp_path / f"ct{ending}")]), scan)


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("compressed", [False, True])
def test_a_file_cut_short_is_refused(tmp_path, scan, ending, compressed):
    path = saved(scan, tmp_path / f"ct{ending}", compressed)
    content = path.read_bytes()
    for length in (0, 50, len(content) // 2, len(content) - 30):
        path.write_bytes(content[:length])
        with pytest.raises(StudyError, match="damaged or cut short"):
            read_scan([path])


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    ("image", "message"),
    [
        (sitk.JoinSeries([volume(noise())] * 2), "4D"),
        (volume(noise())[:, :, 0], "2D|single slice"),
        (volume(noise())[:, :, :1], "2D|single slice"),
        (sitk.Compose([volume(noise().astype(np.uint8))] * 3), "colours"),
        (volume(noise().astype(np.uint8)), "8-bit"),
        (volume(np.where(noise() > 390, np.nan, 1)), "NaN or infinite"),
        (volume(np.where(noise() > 390, np.inf, 1).astype(np.float32)), "NaN or infinite"),
        (volume(noise(), spacing=(0.0008, 0.0008, 0.003)), "another unit"),
    ],
    ids=["4D", "2D", "slice", "colour", "8-bit", "NaN", "infinite", "metres"],
)
def test_what_is_not_a_ct_volume_is_refused(tmp_path, ending, image, message):
    with pytest.raises(StudyError, match=message):
        read_scan([saved(image, tmp_path / f"ct{ending}")])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (dict.fromkeys((42, 44, 46), ("<h", 30000)), "the limit is 600,000,000"),
        ({46: ("<h", 4000)}, "10 metres long"),
        ({304: ("<f", 0.7)}, "gantry tilt"),
        ({304: ("<f", 0.7), 252: ("<h", 0)}, "gantry tilt"),
        ({252: ("<h", 0), 254: ("<h", 0)}, "which way the patient lies"),
        ({254: ("<h", 2), 292: ("<f", 55)}, "contradicts itself"),
        ({88: ("<f", 1)}, "contradicts itself"),
    ],
)
def test_a_nifti_header_that_itk_would_gloss_over_is_refused(tmp_path, scan, changes, message):
    with pytest.raises(StudyError, match=message):
        read_scan([patched(saved(scan, tmp_path / "ct.nii"), changes)])


NOT_HOUNSFIELD = [
    (lambda hu: hu + 1024, "offset"),
    (lambda hu: np.where(hu < -990, -2000, hu + 1000), "offset"),
    (lambda hu: (hu - hu.mean()) / hu.std(), "normalised"),
    (lambda hu: (hu.clip(-1000, 400) + 1000) / 1400, "normalised"),
    (lambda hu: (hu - hu.min()) / np.ptp(hu) * 255, "window"),
    (lambda hu: hu.clip(-100, 120), "window"),
]


@pytest.mark.parametrize(("change", "message"), NOT_HOUNSFIELD)
def test_values_that_are_not_hounsfield_units_are_refused(tmp_path, change, message):
    for scan in (simulated_chest(np.random.default_rng(0), spacing_mm=6)[0], simulated_lesion()[0]):
        units = sitk.GetArrayFromImage(scan) + np.random.default_rng(0).integers(-9, 9, scan.GetSize()[::-1])
        read_scan([saved(volume(units), tmp_path / "ct.nrrd")])
        with pytest.raises(StudyError, match=f"not Hounsfield units: .*{message}"):
            read_scan([saved(volume(change(units)), tmp_path / "ct.nrrd")])


def test_a_series_without_its_intercept_is_refused(tmp_path):
    with pytest.raises(StudyError, match="rescale intercept"):
        read_scan(write_series(tmp_path, simulated_lesion()[0][:, :, :3], lambda _: {"RescaleIntercept": None}))


@pytest.mark.parametrize(
    "name", ["ct_abdomen_totalseg/ct_sm.nii.gz", "ibsi/ct_phantom/image.nii.gz", "pyradiomics/lung1_roi_image.nrrd"]
)
def test_real_scans_pass_only_in_hounsfield_units(public_data, name):
    units = sitk.GetArrayFromImage(read_scan([public_data / "imaging" / name]))[::2, ::2, ::2]
    check_hounsfield(name, units.clip(-1000, 400))
    for change, message in NOT_HOUNSFIELD:
        with pytest.raises(StudyError, match=message):
            check_hounsfield(name, change(units))


def test_a_voxel_size_is_never_guessed(tmp_path):
    path = tmp_path / "ct.nrrd"
    path.write_bytes(
        b"NRRD0004\ntype: short\ndimension: 3\nsizes: 2 2 2\nendian: little\nencoding: raw\n\n" + bytes(16)
    )
    with pytest.raises(StudyError, match="size of its voxels"):
        read_scan([path])


def test_a_path_that_itk_cannot_open_is_named(tmp_path, scan):
    path = saved(scan, tmp_path / "ct.nii").rename(tmp_path / "Zo\udceb.nii")
    with pytest.raises(StudyError, match="not valid UTF-8"):
        read_scan([path])


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "PIR"])
def test_a_series_is_found_among_stray_files(tmp_path, scan, orientation):
    scan = sitk.DICOMOrient(scan, orientation)
    folder = tmp_path / "胸部"
    paths = write_series(folder, scan)
    shutil.copy(paths[2], folder / "copy (1).dcm")
    paths[3].write_bytes(paths[3].read_bytes()[132:])
    (folder / "notes.txt").write_text("portal phase")
    (folder / "empty").touch()
    write_rtstruct(folder / "RS", {"GTV": [[(0, 0, 0)]]})
    scout = {"ImageType": ["ORIGINAL", "PRIMARY", "LOCALIZER"], "SeriesInstanceUID": "1.2.3"}
    write_series(folder, scan[:, :, :1], lambda _: scout, "scout")
    save_dicom(folder / "dose", uid.SecondaryCaptureImageStorage, Modality="CT", **pixel_values(np.ones((4, 4))))
    found = read_scan(sorted(folder.iterdir()))
    assert_same(found, scan)
    assert found.GetPixelID() == sitk.sitkInt16


def test_a_fractional_slope_is_kept(tmp_path, scan):
    paths = write_series(tmp_path, scan, lambda index: {"RescaleSlope": 0.5} if index == 4 else {})
    expected = noise().astype(float)
    expected[4] = (expected[4] + 1028) / 2 - 1028
    assert_same(read_scan(paths), volume(expected))


def test_compressed_slices_are_read_and_not_when_cut_short(tmp_path, scan):
    paths = write_series(tmp_path, scan)
    for path in paths:
        one = pydicom.dcmread(path)
        one.compress(uid.RLELossless)
        one.save_as(path, implicit_vr=False)
    assert_same(read_scan(paths), scan)
    paths[0].write_bytes(paths[0].read_bytes()[:-40])
    with pytest.raises(StudyError, match="cut short"):
        read_scan(paths)


def test_a_multi_frame_file_is_a_series(tmp_path, scan):
    shared = dataset(
        PlaneOrientationSequence=[dataset(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        PixelMeasuresSequence=[dataset(PixelSpacing=[0.9, 0.8])],
        PixelValueTransformationSequence=[dataset(RescaleSlope=1, RescaleIntercept=-1024)],
    )
    order = [5, 4, 3, 0, 1, 2]
    frames = [dataset(PlanePositionSequence=[dataset(ImagePositionPatient=[-11, 7, 2.5 * z - 40])]) for z in order]
    values = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": frames}
    values |= pixel_values(noise()[order] + 1024) | {"NumberOfFrames": 6, "Modality": "CT"}
    assert_same(read_scan([save_dicom(tmp_path / "ct", uid.EnhancedCTImageStorage, **values)]), scan)


def test_positions_rounded_by_the_scanner_are_even(tmp_path, scan):
    paths = write_series(tmp_path, scan, lambda z: {"ImagePositionPatient": [0, 0, round(0.625 * z, 1)]})
    assert read_scan(paths).GetSpacing()[2] == pytest.approx(0.62)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda z: {"SeriesInstanceUID": f"1.{z % 2}", "SeriesDescription": "AB"[z % 2]}, r"2 DICOM.*A \(3 slices"),
        (lambda z: {"ImagePositionPatient": [0, 0, 2 * (z + (z > 3))]}, "missing.* 4 mm apart, and most are 2 mm"),
        (lambda z: {"ImagePositionPatient": [0, 0, z // 2]}, "one phase only"),
        (lambda z: {"ImagePositionPatient": [0, 0.5 * z, 2 * z]}, "tilted by 14 degrees"),
        (lambda z: {"ImagePositionPatient": None}, "does not record its position"),
        (lambda z: {"PixelSpacing": [1, 1 + z % 2]}, "differ in size, pixel size"),
        (lambda z: {"SamplesPerPixel": 3}, "colour"),
        (lambda z: {"Rows": 60000, "Columns": 60000}, "the limit is"),
        (lambda z: {"Modality": "MR", "SOPClassUID": uid.MRImageStorage}, "no DICOM CT slices.*'MR'"),
    ],
)
def test_a_series_that_is_not_one_even_stack_is_refused(tmp_path, scan, change, message):
    with pytest.raises(StudyError, match=message):
        read_scan(write_series(tmp_path, scan, change))


def test_one_slice_is_not_a_series(tmp_path, scan):
    with pytest.raises(StudyError, match="Name the folder"):
        read_scan(write_series(tmp_path, scan)[:1])


def test_a_last_slice_cut_short_is_not_dropped(tmp_path, scan):
    paths = write_series(tmp_path, scan[:, :, :3])
    content = paths[-1].read_bytes()
    for length in range(133, len(content), 11):
        paths[-1].write_bytes(content[:length])
        with pytest.raises(StudyError, match=paths[-1].name):
            read_scan(paths)
