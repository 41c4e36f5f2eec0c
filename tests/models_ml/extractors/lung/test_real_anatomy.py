import itertools

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from benchmarks.lung_graph import lobe_dice, lung_dice
from models_ml.extractors.lung.anatomy import LOBES
from models_ml.extractors.lung.grid import Grid, upright
from models_ml.extractors.lung.landmarks import find_landmarks
from models_ml.extractors.lung.lobes import _contradiction


def read(public_data, name, step_mm):
    image, _ = upright(sitk.ReadImage(public_data / "imaging" / "masks_airway_lobes" / f"{name}.nii.gz"))
    grid = Grid.over(image, step_mm)
    return grid, grid.labels(image)


def large_pieces(grid, airway, point):
    """The voxels of each part that is left when a ball is cut out, from the highest part down."""
    voxels = np.argwhere(airway)
    cut = airway.copy()
    cut[tuple(voxels[np.linalg.norm(grid.points(voxels) - point, axis=1) < 17].T)] = False
    labels = ndimage.label(cut, np.ones((3, 3, 3)))[0][airway]
    large = [label for label, count in enumerate(np.bincount(labels)) if label and count * grid.voxel_ml > 0.4]
    return sorted((grid.points(voxels[labels == label]) for label in large), key=lambda piece: -piece[:, 2].mean())


@pytest.mark.parametrize("name", ["lidc_0297", "lidc_0344", "lidc_0487", "lidc_0524", "lidc_0525", "ventilation_p12"])
def test_each_landmark_of_a_real_tree_is_where_the_right_branches_meet(public_data, name):
    grid, labels = read(public_data, f"{name}_airway", 1.4)
    airway = labels > 0
    landmarks = find_landmarks(grid, airway)
    root, carina, left, right = landmarks.points

    assert not any(landmarks.is_approximate)
    assert airway[tuple(grid.indices(landmarks.points).T)].all()
    assert 60 < root[2] - carina[2] <= 80
    trachea, *sides = large_pieces(grid, airway, carina)
    assert np.ptp(trachea[:, 0]) < 40
    assert sorted(np.sign(side[:, 0].mean() - carina[0]) for side in sides) == [-1, 1]
    for fork, side in ((left, 1), (right, -1)):
        trunk, *branches = sorted(large_pieces(grid, airway, fork), key=lambda piece: -piece[:, 2].max())
        # Nothing of this side still hangs on the trachea, and the upper lobe's tree has come apart from the lower's.
        assert (side * (trunk[:, 0] - fork[0])).max() < 8
        heights = [branch[:, 2].mean() - fork[2] for branch in branches]
        assert max(heights) > -10
        assert min(heights) < -25


def test_only_the_true_labels_of_real_lobes_fit_the_anatomy(public_data):
    grid, labels = read(public_data, "ventilation_p12_lobes", 4)
    centres = [grid.points(np.argwhere(labels == label)).mean(axis=0) for label in range(1, 6)]
    middle = np.mean([centres[0], centres[2]], axis=0)
    fitting = [
        order
        for order in itertools.permutations(LOBES)
        if not _contradiction(dict(zip(order, centres, strict=True)), middle)
    ]
    assert fitting == [LOBES]


def test_the_dice_in_the_docs(public_data):
    assert list(lobe_dice(public_data / "imaging").values()) == pytest.approx([0.97, 0.96, 0.88, 0.82, 0.85], abs=0.01)
    assert lung_dice(public_data / "imaging") == pytest.approx({"left": 0.96, "right": 0.97}, abs=0.01)
