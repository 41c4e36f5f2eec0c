"""Pairing scans with their masks and patients needs only the files' names, and DICOM files' kinds."""

import pydicom
import pytest
from pydicom import uid

from cli.starter import start_study
from cli.starter_files import MoreFiles
from models_ml.extraction import run_extractors
from tests.studies import write_study
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import read_roster
from warehouse.loading.scans import plan_scans
from warehouse.study import Study

BOXES = "Patient;X min;X max;Y min;Y max;Z min;Z max\np1;10,5;30;-20;-5;100;120\nP2;1;2;3;4;5;6\n"


def plan(folder, files, settings=None, **source):
    for name, text in files.items() if isinstance(files, dict) else zip(files, files, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    study = Study(write_study(folder, cells=0, scans=[source], **settings or {}))
    inventory = Inventory(study)
    return plan_scans(study, inventory, read_roster(study.config, inventory.path))


def for_each(*patterns, patients=("P1", "P2")):
    return [pattern.format(patient) for pattern in patterns for patient in patients]


@pytest.mark.parametrize(
    ("scan", "mask", "path", "masks"),
    [
        (["ct/{}.nii.gz"], "seg/{}.nrrd", "ct", "seg"),
        (["d/{}_ct.nii"], "d/{}_mask.nii", "d/*.nii", "d/*_mask.nii"),
        (["d/{}.NII.GZ"], "d/seg_{}.nii.gz", "d", "d/seg_*"),
        (["imagesTr/{}_0000.nii.gz"], "labelsTr/{}.nii.gz", "imagesTr/*", "labelsTr/*"),
        (["d/{}/ct.nii.gz"], "d/{}/tumour.nii.gz", "d/*/ct.nii.gz", "d/*/tumour.nii.gz"),
        (["d/{}/CT/1.dcm", "d/{}/CT/2.dcm"], "d/{}/RT/1-1.dcm", "d/*/CT", "d/*/RT"),
        (["d/{}/1.2.3.4", "d/{}/IM0002"], "d/{}/RS.1.2.dcm", "d", "d/*/RS*"),
        (["d/{}/2001/a/1.dcm", "d/{}/2001/a/2.dcm"], "masks/{}-GTV.nii", "d/**/*.dcm", "masks"),
    ],
)
def test_the_usual_layouts(tmp_path, scan, mask, path, masks):
    scans, unused = plan(tmp_path, [*for_each(*scan, mask), "d/LICENSE", "d/notes.txt"], path=path, masks=masks)
    assert not unused
    assert {each.patient_id: (each.files, each.mask) for each in scans} == {
        patient: ([tmp_path / name.format(patient) for name in scan], tmp_path / mask.format(patient))
        for patient in ("P1", "P2")
    }


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["ct/P1.nii", "ct/P2.nii", "seg/P1.nii"], "No file in 'seg' is named after the scan 'ct/P2.nii'"),
        (["ct/P1.nii", "seg/P1.nii", "seg/P1_mask.nii"], "Which is the tumour mask of ct/P1.nii"),
        (["ct/P1/a.nii", "ct/P1/b.nii", "seg/P1.nii"], "Patient 'P1' has more than one scan"),
        (["ct/a/P1.nii", "ct/b/P2.nii", "seg/a/P3.nii", "seg/b/P2.nii"], "Which is the tumour mask of ct/a/P1.nii"),
        (["ct/P1/P2.nii", "seg/P1.nii"], "names more than one patient"),
        (["ct/Q1.nii", "seg/Q1.nii"], "None of the scans in 'ct' is used"),
        (["ct/P1.nii", "ct/P2.mhd", "ct/P2.raw", "seg/P1.nii"], "ct/P2.mhd keeps its voxels in another file"),
        (["ct/P1.png", "seg/P1.nii"], "matches no scan"),
        ({"ct/P1.nii": "a", "ct/P2.nii": "a", "seg/P1.nii": "b", "seg/P2.nii": "c"}, "are the same scan"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, files, message):
    with pytest.raises(StudyError, match=message):
        plan(tmp_path, files, path="ct", masks="seg")


def test_scans_that_are_left_out_need_no_mask(tmp_path):
    files = ["ct/P1/early.nii", "ct/P1/late.nii", "ct/P2/early.nii", "ct/Q/early.nii", "seg/P1.nii"]
    scans, unused = plan(tmp_path, files, path="ct", masks="seg", skip=["ct/P1/late.nii", "p2"])
    assert [(each.label, each.mask.name) for each in scans] == [("ct/P1/early.nii", "P1.nii")]
    assert [each.excluded_because for each in unused] == [
        *["listed under `skip`"] * 2,
        "patient is not in the clinical table",
    ]
    with pytest.raises(StudyError, match="there is no scan 'P9'"):
        plan(tmp_path, files, path="ct", masks="seg", skip=["P9"])


def test_a_table_of_samples_says_whose_they_are(tmp_path):
    files = {name: name for name in for_each("ct/{}.nii.gz", "seg/{}.nii.gz", patients="ab")}
    files["samples.csv"] = "image,patient\nA.nii.gz,P4\nb,p3\n"
    scans, _ = plan(tmp_path, files, path="ct", masks="seg", samples="samples.csv")
    assert {each.patient_id: each.mask.name for each in scans} == {"P4": "a.nii.gz", "P3": "b.nii.gz"}


@pytest.mark.parametrize(
    ("coordinates", "box"), [("LPS", ([10.5, -20, 100], [30, -5, 120])), ("ras", ([-30, 5, 100], [-10.5, 20, 120]))]
)
def test_boxes_are_put_in_the_scans_coordinates(tmp_path, coordinates, box):
    files = {"ct/P1.nii": "a", "ct/P2.nii": "b", "boxes.csv": BOXES}
    scans, _ = plan(tmp_path, files, {"lung": {}}, path="ct", boxes={"path": "boxes.csv", "coordinates": coordinates})
    assert (scans[0].box, scans[0].radiomics) == (box, None)


def test_an_empty_end_of_a_box_is_named(tmp_path):
    files = {"ct/P1.nii": "a", "boxes.csv": BOXES.replace(";-5;", ";;")}
    with pytest.raises(StudyError, match="row 2, column 'Y max' has no number"):
        plan(tmp_path, files, {"lung": {}}, path="ct", boxes={"path": "boxes.csv", "coordinates": "lps"})


def test_radiomics_can_be_left_out_of_a_lung_study(tmp_path):
    (scan,), _ = plan(tmp_path, ["ct/P1.nii", "seg/P1.nii"], {"lung": {}}, path="ct", masks="seg", radiomics=False)
    assert (scan.radiomics, scan.lung.parent.name) == (None, "lung")


def test_only_what_a_change_touches_is_measured_again(tmp_path):
    def folders(changed=None, **lung):
        files = {name: name for name in for_each("ct/{}.nii", "seg/{}.nii")} | (changed or {})
        scans, _ = plan(tmp_path, files, {"lung": lung}, path="ct", masks="seg")
        return [folder for scan in scans for folder in (scan.radiomics, scan.lung)]

    before = folders()
    assert [folder in before for folder in folders({"seg/P1.nii": "redrawn"})] == [False, False, True, True]
    assert [folder in before for folder in folders(encoder="resnet18")] == [True, False, True, False]


def write_dicom(path, kind):
    header = pydicom.Dataset()
    header.SOPClassUID, header.SOPInstanceUID = kind, uid.generate_uid()
    path.parent.mkdir(parents=True, exist_ok=True)
    header.save_as(path, implicit_vr=True, enforce_file_format=True)


@pytest.mark.parametrize(("path", "masks"), [("tcia", "tcia"), ("tcia/*/*/*", "tcia/*/*/*/1-1.dcm")])
def test_an_archives_series_are_told_apart_by_their_kind(tmp_path, path, masks):
    kinds = {"0.0-NA-1/1-01.dcm": uid.CTImageStorage, "0.0-NA-1/1-02.dcm": uid.CTImageStorage}
    kinds |= {"3.0-NA-2/1-1.dcm": uid.RTStructureSetStorage, "300.0-Segmentation/1-1.dcm": uid.SegmentationStorage}
    for patient in ("P1", "P2"):
        for name, kind in kinds.items():
            write_dicom(tmp_path / "tcia" / patient / "01-01-2008-NA" / name, kind)
    scans, unused = plan(tmp_path, [], path=path, masks=masks)
    assert not unused
    for scan, patient in zip(scans, ("P1", "P2"), strict=True):
        visit = tmp_path / "tcia" / patient / "01-01-2008-NA"
        assert (scan.patient_id, [*scan.files, scan.mask]) == (patient, [visit / name for name in list(kinds)[:3]])


def test_a_series_that_is_not_ct_is_no_second_scan(tmp_path):
    write_dicom(tmp_path / "d/P1/2/a.dcm", uid.CTImageStorage)
    write_dicom(tmp_path / "d/P1/3/a.dcm", uid.PositronEmissionTomographyImageStorage)
    (scan,), (other,) = plan(tmp_path, ["seg/P1.nii"], path="d", masks="seg")
    assert (scan.label, other.volume.label) == ("d/P1/2", "d/P1/3")
    assert other.excluded_because == "DICOM files with no CT slices"
    write_dicom(tmp_path / "segs/P1.dcm", uid.SegmentationStorage)
    with pytest.raises(StudyError, match="Convert a DICOM SEG"):
        plan(tmp_path, [], path="d", masks="segs")


@pytest.mark.parametrize("typed", ["P2.nii.gz", "ct/b/", "./ct/b/P2.nii.gz", "ext-P2"])
def test_a_scan_is_skipped_by_whatever_the_user_knows_it_as(tmp_path, typed):
    files = ["ct/a/P1.nii.gz", "ct/b/P2.nii.gz", "seg/P1.nii.gz"]
    scans, _ = plan(tmp_path, files, {"cohort": {"id_prefix": "ext-"}}, path="ct", masks="seg", skip=[typed])
    assert [each.patient_id for each in scans] == ["ext-P1"]


@pytest.mark.parametrize(
    ("column", "names", "expected"),
    [("patient", ("P1", "P2"), {"P1": 1, "P2": 2}), ("scan", ("P1.nii", "p2"), {"P2": 1, "P1": 2})],
)
def test_a_box_of_a_patient_is_not_that_of_a_scan_with_their_name(tmp_path, column, names, expected):
    rows = [f"{name},{low},9,0,9,0,9\n" for low, name in enumerate(names, 1)]
    files = {"ct/P1.nii": "a", "ct/P2.nii": "b", "samples.csv": "image,patient\nP1,P2\nP2,P1\n"}
    files["boxes.csv"] = "".join([f"{column},x_min,x_max,y_min,y_max,z_min,z_max\n", *rows])
    boxes = {"path": "boxes.csv", "coordinates": "lps"}
    scans, _ = plan(tmp_path, files, {"lung": {}}, path="ct", boxes=boxes, samples="samples.csv")
    assert {each.patient_id: each.box[0][0] for each in scans} == expected


def test_a_scan_that_fails_is_named_with_the_way_round_it(tmp_path):
    plan(tmp_path, ["ct/P1.nii", "seg/P1.nii"], path="ct", masks="seg")
    with pytest.raises(StudyError, match=r"(?s)ct/P1.nii: P1.nii is damaged.*list it under `skip`"):
        run_extractors(Study(tmp_path))


def test_init_offers_boxes_for_lungs_without_masks(tmp_path):
    plan(tmp_path, ["ct/P1.nii", "seg/P1.nii"], path="ct", masks="seg")
    files = MoreFiles(scans=str(tmp_path / "ct"), lung=True)
    start_study(tmp_path / "new", tmp_path / "clinical.csv", None, files)
    assert "# boxes: {path: boxes.csv" in (tmp_path / "new/study.yml").read_text()
    assert files.models == ["lung-sage"]
