import csv
import math
from pathlib import Path

import numpy as np
import pydantic
import pytest
import SimpleITK as sitk
from scipy.spatial.distance import cdist

from models_ml.extractors.radiomics import features as features_module
from models_ml.extractors.radiomics.features import radiomic_features
from models_ml.extractors.scans.masks import read_mask
from models_ml.extractors.scans.volumes import read_scan
from tests.scan_files import noise, saved, simulated_lesion, volume
from warehouse.config.radiomics import Radiomics
from warehouse.errors import StudyError

ORACLE = Path(__file__).parents[2] / "oracles" / "radiomics.csv"
IBSI_NAMES = ORACLE.with_name("radiomics_ibsi_tags.csv")
PLAIN = {"resample_mm": "none", "filters": "none"}


def measure(scan, mask, **settings):
    if isinstance(scan, np.ndarray):
        scan, mask = volume(scan), volume(mask.astype(np.uint8))
    return radiomic_features(scan, mask, Radiomics.model_validate(settings))


def family(features, prefix):
    return {name.removeprefix(prefix): value for name, value in features.items() if name.startswith(prefix)}


def assert_has(features, expected, rel=1e-9):
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=rel, abs=1e-7, nan_ok=True)


@pytest.fixture(scope="module")
def lesion():
    """Noise, and a lopsided ball with a ragged edge."""
    shape = (14, 30, 34)
    z, y, x = np.indices(shape)
    radius = np.sqrt((2.5 * (z - 6.3)) ** 2 + (y - 13.6) ** 2 + (0.8 * (x - 18.2)) ** 2)
    return noise(shape), radius + np.random.default_rng(2).random(shape) < 6


def test_a_row_of_five_voxels_worked_on_paper():
    """The levels are 1 1 2 4 4, and level 3 does not occur."""
    found = measure(np.array([[[-20, -5, 0, 50, 74]]], np.int16), np.ones((1, 1, 5)), **PLAIN, energy_shift_hu="0")
    expected = {
        "shape_VoxelVolume": 5 * 0.8 * 0.9 * 2.5,
        "shape_MeshVolume": (4 / 2 + 1 / 6) * 0.8 * 0.9 * 2.5,
        "shape_Maximum3DDiameter": math.hypot(4 * 0.8, 2.5),
        "shape_Maximum2DDiameterSlice": 5 * 0.8,
        "shape_Maximum2DDiameterRow": 2.5,
        "shape_MajorAxisLength": 4 * math.sqrt(2) * 0.8,
        "firstorder_Mean": 19.8,
        "firstorder_Energy": 400 + 25 + 2500 + 74**2,
        "firstorder_InterquartileRange": 55,
        "firstorder_Uniformity": 9 / 25,
        "glcm_Contrast": (0 + 1 + 4 + 0) / 4,
        "glcm_JointAverage": (1 + 1 + 1 + 2 + 2 + 4 + 4 + 4) / 8,
        "glcm_JointEntropy": 2.5,
        "glrlm_RunPercentage": 3 / 5,
        "glrlm_LongRunHighGrayLevelEmphasis": (4 * 1 + 1 * 4 + 4 * 16) / 3,
        "glszm_SmallAreaEmphasis": (1 / 4 + 1 + 1 / 4) / 3,
        "glszm_HighGrayLevelZoneEmphasis": (1 + 4 + 16) / 3,
        "gldm_LargeDependenceEmphasis": (4 + 4 + 1 + 4 + 4) / 5,
        "gldm_HighGrayLevelEmphasis": (1 + 1 + 4 + 16 + 16) / 5,
        "ngtdm_Coarseness": 1 / (0.4 * 0.5 + 0.2 * 0.5 + 0.4 * 1),
    }
    assert_has(family(found, "original_"), expected)
    assert len(found) == 107


def test_zones_join_at_corners():
    voxels = np.indices((2, 2, 2)).sum(axis=0) % 3 * 25
    found = measure(voxels.astype(np.int16), np.ones((2, 2, 2)), **PLAIN)
    assert_has(found, {"original_glszm_LargeAreaEmphasis": (2**2 + 3**2 + 3**2) / 3})


def test_axis_order_flips_and_format_change_nothing(tmp_path, lesion):
    scan, mask = volume(lesion[0]), volume(lesion[1].astype(np.uint8))
    expected = measure(scan, mask, ring_mm="2")
    for orientation, name in (("RAI", "a.nrrd"), ("SRP", "b.nii")):
        turned = read_scan([saved(sitk.Cast(sitk.DICOMOrient(scan, orientation), sitk.sitkFloat32), tmp_path / name)])
        found = measure(turned, read_mask(saved(mask, tmp_path / "mask.nrrd"), turned), ring_mm="2")
        assert list(found) == list(expected)
        assert_has(found, expected)


def test_filters_equal_resampling_and_filtering_the_whole_scan(lesion):
    scan, mask = volume(lesion[0].astype(float), (0.75, 1.125, 2.5)), volume(lesion[1].astype(np.uint8))
    mask.CopyInformation(scan)
    grid = sitk.Image([25, 34, 35], sitk.sitkFloat64)
    grid.SetOrigin(np.array(scan.GetOrigin()) + (1 - np.array(scan.GetSpacing())) / 2)
    fine = sitk.Resample(scan, grid, interpolator=sitk.sitkBSpline)
    inside = sitk.Resample(mask, grid, sitk.TranslationTransform(3, [1e-6] * 3), sitk.sitkNearestNeighbor)
    found = measure(scan, mask, log_sigmas_mm="1.5")

    low = np.array(
        [-0.0156557281358, -0.0727326195125, 0.384864846865, 0.852572020212, 0.337897662457, -0.0727326195125]
    )
    high = low[::-1] * [-1, 1, -1, 1, -1, 1]
    band = sitk.GetArrayFromImage(fine)
    for axis, taps in enumerate((low, low, high)):
        band = sum(tap * np.roll(band, k - 3, axis) for k, tap in enumerate(taps))
    wholes = {
        "original": sitk.GetArrayFromImage(fine),
        "wavelet-HLL": band,
        "log-sigma-1-5-mm-3D": sitk.GetArrayFromImage(sitk.LaplacianRecursiveGaussian(fine, 1.5, True)),
    }
    for name, whole in wholes.items():
        values = whole[sitk.GetArrayFromImage(inside) > 0].astype(float)
        expected = {"Minimum": values.min(), "Maximum": values.max(), "Variance": values.var()}
        assert_has(family(found, f"{name}_firstorder_"), expected, rel=1e-5)


def test_the_ring_and_the_windows_choose_voxels(lesion):
    voxels, inside = lesion
    found = measure(voxels, inside, **PLAIN, ring_mm="3", window_hu=["-500", "0"], ring_window_hu=["−150", "-50"])
    distance = cdist(*(np.argwhere(region) * [2.5, 0.9, 0.8] for region in (~inside, inside))).min(axis=1)
    ring, core = voxels[~inside][distance <= 3.000001], voxels[inside]
    expected = {
        "ring_original_firstorder_Mean": ring[(ring >= -150) & (ring <= -50)].mean(),
        "original_firstorder_Mean": core[(core >= -500) & (core <= 0)].mean(),
        "original_shape_VoxelVolume": inside.sum() * 1.8,
    }
    assert_has(found, expected)
    inherited = measure(voxels, inside, **PLAIN, ring_mm="3", window_hu=["-150", "-50"])
    assert family(inherited, "ring_") == family(found, "ring_")


def test_every_lesion_has_the_same_names(lesion):
    usual = measure(*lesion, resample_mm="none", ring_mm="2")
    assert len(usual) == 14 + 2 * 12 * 93
    assert np.isfinite(list(usual.values())).all()
    speck = measure(noise((1, 1, 1)), np.ones((1, 1, 1)), resample_mm="none", ring_mm="2")
    assert list(speck) == list(usual)
    assert speck["original_firstorder_Mean"] == noise((1, 1, 1)).item()
    for undefined in ("original_glcm_", "original_glrlm_", "original_shape_Elongation", "log-", "ring_"):
        assert np.isnan(list(family(speck, undefined).values())).all()


def test_even_tissue_has_no_texture_after_any_filter(lesion):
    found = measure(np.full_like(lesion[0], 50), lesion[1])
    for feature, value in {"glcm_Contrast": 0, "glcm_Correlation": 1, "firstorder_Skewness": 0}.items():
        assert [found[name] for name in found if name.endswith(feature)] == [value] * 12


def test_a_lesion_on_the_edge_sees_no_false_tissue(lesion):
    voxels = np.full_like(lesion[0], -800)
    voxels[:3] = 300
    found = measure(voxels, np.indices(voxels.shape)[0] == 13, resample_mm="0.9", filters="wavelet")
    assert found["original_firstorder_Maximum"] == pytest.approx(-800, abs=0.01)
    assert found["wavelet-LLH_firstorder_Range"] < 0.1


def test_what_cannot_be_measured_is_refused(lesion, monkeypatch):
    voxels, inside = lesion
    with pytest.raises(StudyError, match=r"spans -\d+ to \d+ HU, is within `window_hu`"):
        measure(voxels, inside, window_hu=[2000, 3000])
    with pytest.raises(StudyError, match="resampling loses it"):
        measure(voxels, np.indices(voxels.shape).sum(axis=0) == 0, resample_mm=8)
    with pytest.raises(StudyError, match="raise `bin_width`"):
        measure(voxels * 20, inside, bin_width=5)
    monkeypatch.setattr(features_module, "MOST_BOX_VOXELS", 100)
    with pytest.raises(StudyError, match="the limit is 100"):
        measure(voxels, inside)


def test_settings_are_read_from_text_and_survive_storing():
    typed = {
        "resample_mm": ["1", "1", "3"],
        "filters": "LoG",
        "log_sigmas_mm": ["3", "1.5", "3.0"],
        "window_hu": "None",
    }
    settings = Radiomics.model_validate(typed)
    assert (settings.resample_mm, settings.filters, settings.log_sigmas_mm) == ((1, 1, 3), ["log"], [1.5, 3])
    for one in (settings, Radiomics(), Radiomics.model_validate(PLAIN | {"window_hu": ["-150", "-50"]})):
        assert Radiomics.model_validate_json(one.model_dump_json()) == one


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"window_hu": "40"}, "lowest and highest"),
        ({"window_hu": ["400", "40"]}, "not a level and a width"),
        ({"resample_mm": ["1", "1"]}, "three sizes"),
        ({"resample_mm": "0.01"}, "0.25"),
        ({"ring_mm": "0.5"}, "thinner than a voxel"),
        ({"ring_window_hu": ["-150", "-50"]}, "needs a ring"),
        ({"filters": "gabor"}, "'log' or 'wavelet'"),
    ],
)
def test_a_bad_setting_is_explained(typed, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        Radiomics.model_validate(typed)


def from_files(image, mask, **settings):
    scan = read_scan([image])
    return measure(scan, read_mask(mask, scan), **settings)


def baseline(folder, column):
    expected = {}
    for name in ("shape", "firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm"):
        with (folder / "baseline" / f"baseline_{name}.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["featureName"].startswith("original") and row[column]]
        expected |= {row["featureName"]: float(row[column]) for row in rows}
    return expected


@pytest.mark.parametrize("case", ["lung1_roi", "lung2_roi", "breast1"])
def test_the_pyradiomics_baselines(public_data, case):
    folder = public_data / "imaging" / "pyradiomics"
    found = from_files(folder / f"{case}_image.nrrd", folder / f"{case}_label.nrrd", **PLAIN, energy_shift_hu=2000)
    assert found == pytest.approx(baseline(folder, case.removesuffix("_roi")), rel=1e-7)


def test_filtered_features_equal_pyradiomics():
    found = measure(*simulated_lesion())
    with ORACLE.open() as file:
        expected = {row["feature"]: float(row["value"]) for row in csv.DictReader(file)}
    assert found == pytest.approx(expected, rel=1e-6)


def test_the_ibsi_digital_phantom(public_data):
    folder = public_data / "imaging" / "ibsi"
    files = (folder / "digital_phantom" / f"{name}.nii.gz" for name in ("image", "mask"))
    found = family(from_files(*files, **PLAIN, bin_width=1, energy_shift_hu=0), "original_")
    found["firstorder_Kurtosis"] -= 3  # The IBSI's is the excess.
    for axis in ("Major", "Minor", "Least"):
        found[f"shape_{axis}AxisLength"] *= math.sqrt(74 / 73)  # It divides by n - 1, and PyRadiomics by n.
    with (folder / "reference" / "digital_phantom.csv").open(encoding="utf-8-sig") as file:
        reference = {row["tag"]: row for row in csv.DictReader(file)}
    with IBSI_NAMES.open() as file:
        tags = {row["feature"]: row["tag"] for row in csv.DictReader(file)}
    assert len(tags) == len(set(tags.values())) == 102
    for name, tag in tags.items():
        value, tolerance = float(reference[tag]["reference value"]), float(reference[tag]["tolerance"])
        three_digits = float(f"{found[name]:.3g}")
        assert min(abs(found[name] - value), abs(three_digits - value)) <= tolerance + 1e-12, name
