"""Small simulated scans, written as the files that users bring."""

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import uid

FRAME = "1.2.826.0.1.1"


def volume(voxels, spacing=(0.8, 0.9, 2.5), origin=(-11.0, 7.0, -40.0)):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    return image


def noise(shape=(6, 12, 14), seed=0):
    return np.random.default_rng(seed).integers(-1000, 400, shape).astype(np.int16)


def simulated_lesion():
    """A lopsided, mottled lesion in noisy soft tissue, as a scan and a mask. Frozen results depend on every voxel."""
    shape, rng = (32, 64, 64), np.random.RandomState(0)  # NumPy promises never to change this generator's numbers.
    z, y, x = np.indices(shape)
    radius = np.sqrt((2.5 * (z - 14.3)) ** 2 + (y - 31.6 + 0.3 * (x - 32)) ** 2 + (0.7 * (x - 32.2)) ** 2)
    inside = radius + 2 * rng.random_sample(shape) < 10
    voxels = inside * (90 + 70 * np.sin(x / 2) * np.cos(y / 3 + z)) + rng.normal(-20, 45, shape)
    # The sides are whole millimetres, and no new voxel lies midway between two old ones: there we leave PyRadiomics.
    spacing = (0.703125, 0.828125, 2.34375)
    return volume(voxels.round().astype(np.int16), spacing), volume(inside.astype(np.uint8), spacing)


def saved(image, path, compressed=False):
    sitk.WriteImage(image, str(path), compressed)
    return path


def dataset(**values):
    found = pydicom.Dataset()
    found.update(values)
    return found


def save_dicom(path, kind, **values):
    found = dataset(SOPClassUID=kind, SOPInstanceUID=uid.generate_uid())
    found.update({key: value for key, value in values.items() if value is not None})
    found.save_as(path, implicit_vr=True, enforce_file_format=True)
    return path


def pixel_values(stored):
    return {
        "Rows": stored.shape[-2],
        "Columns": stored.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 0,
        "PixelData": stored.astype("<u2").tobytes(),
    }


def write_series(folder, image, change=lambda index: {}, prefix="IM"):
    """The slices' paths, from first to last. Their names and instance numbers say nothing of their order."""
    folder.mkdir(exist_ok=True)
    voxels = sitk.GetArrayFromImage(image)
    paths = []
    for index, number in enumerate(np.random.default_rng(1).permutation(len(voxels)).tolist()):
        intercept = -1024 - index
        values = pixel_values(voxels[index] - intercept) | {
            "Modality": "CT",
            "SeriesInstanceUID": "1.2.826.0.1.2",
            "FrameOfReferenceUID": FRAME,
            "InstanceNumber": number,
            "ImagePositionPatient": np.round(image.TransformIndexToPhysicalPoint((0, 0, index)), 5).tolist(),
            "ImageOrientationPatient": np.round(np.reshape(image.GetDirection(), (3, 3)).T[:2], 7).ravel().tolist(),
            "PixelSpacing": list(image.GetSpacing()[1::-1]),
            "SliceThickness": 7,
            "RescaleSlope": 1,
            "RescaleIntercept": intercept,
        }
        paths.append(save_dicom(folder / f"{prefix}{number}", uid.CTImageStorage, **values | change(index)))
    return paths


def rectangle(image, z, y, x):
    """A contour in slice z around the voxels of the ranges y and x."""
    corners = [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1])]
    return [image.TransformContinuousIndexToPhysicalPoint((i - 0.5, j - 0.5, float(z))) for i, j in corners]


def write_rtstruct(path, rois, frame=FRAME):
    def contour(points):
        kind = "POINT" if len(points) == 1 else "CLOSED_PLANAR"
        return dataset(ContourGeometricType=kind, ContourData=np.round(points, 4).ravel().tolist())

    numbered = list(enumerate(rois.items(), 1))
    names = [dataset(ROINumber=n, ROIName=name, ReferencedFrameOfReferenceUID=frame) for n, (name, _) in numbered]
    drawn = [dataset(ReferencedROINumber=n, ContourSequence=list(map(contour, roi))) for n, (_, roi) in numbered]
    sequences = {"StructureSetROISequence": names, "ROIContourSequence": drawn[::-1]}
    return save_dicom(path, uid.RTStructureSetStorage, Modality="RTSTRUCT", **sequences)
