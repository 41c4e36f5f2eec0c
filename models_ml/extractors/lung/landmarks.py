"""The four landmarks on an airway's centre lines."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.skeleton import centre_lines
from warehouse.errors import StudyError

ROOT_ABOVE_CARINA_MM = 80
REORIENT = "Check the orientation that the file's header states."
_SHORTEST_TRACHEA_MM, _NEAR_ROOT_MM = 15, 60
_BACKWARD_MM, _BACKWARD_SLOPE = 3, 0.1
_SIDE_BY_SIDE_MM = 3.5
_EARLY_LEFT_MM = 35
_LEFT_MM, _RIGHT_MM = (25, 50, 80), (4, 22, 40)
"""From the carina to the first fork of each main bronchus: the shortest, the usual and the longest."""


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray
    """In the order of `anatomy.LANDMARKS`."""
    is_approximate: tuple[bool, ...]
    lines: list[np.ndarray]

    @property
    def carina(self) -> np.ndarray:
        return self.points[1]


@dataclass(frozen=True)
class _Fork:
    point: np.ndarray
    along_mm: float


def find_landmarks(grid: Grid, mask: np.ndarray) -> Landmarks:
    lines = centre_lines(grid, mask)
    # The lines that end furthest out and down pass through the main bronchi, even if a lobe's leaves the trachea.
    left, right = (max(lines, key=lambda line: line[-1] @ (side, 0, -0.5)) for side in (1, -1))
    trachea = left[_parting(left, right) :: -1]
    left, right = left[_parting(left, right) :], right[_parting(right, left) :]
    root, carina = _point_at(trachea, ROOT_ABOVE_CARINA_MM), (left[0] + right[0]) / 2
    _check_shape(root - carina, _point_at(left, 30) - carina, _point_at(right, 30) - carina)
    left_forks, right_forks = _forks(left, lines), _forks(right, lines)
    _check_sides(left_forks, right_forks)
    left_end, is_left_guessed = _bronchus_end(left, left_forks, *_LEFT_MM)
    right_end, is_right_guessed = _bronchus_end(right, right_forks, *_RIGHT_MM)
    points = np.array([root, carina, left_end, right_end])
    return Landmarks(
        points, (bool(np.linalg.norm(root - carina) < _NEAR_ROOT_MM), False, is_left_guessed, is_right_guessed), lines
    )


def _check_shape(root: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """Of the trachea and the two bronchi, each as a step from the carina."""
    if min(left[0], -right[0]) < 3 or (left - right)[0] < 18 or (left + right)[2] > 0:
        raise StudyError(f"the trachea does not fork downwards into two main bronchi. One may be blocked. {REORIENT}")
    if root[2] < _SHORTEST_TRACHEA_MM:
        raise StudyError(f"less than {_SHORTEST_TRACHEA_MM} mm of trachea was found above the carina. {REORIENT}")
    if root[1] > _BACKWARD_MM + _BACKWARD_SLOPE * root[2]:
        raise StudyError(f"the trachea rises towards the back, so front and back seem to be swapped. {REORIENT}")


def _check_sides(left: list[_Fork], right: list[_Fork]) -> None:
    """The left main bronchus is the longer. Nothing else would show a header that mirrors the patient.

    A pouch can pass for an early fork on the left, so the right has to be too long for a right one as well.
    """
    if left and left[0].along_mm < _EARLY_LEFT_MM and (not right or right[0].along_mm > _RIGHT_MM[-1]):
        raise StudyError(
            f"the left main bronchus is only {left[0].along_mm:.0f} mm long and the right is longer, "
            f"so left and right seem to be swapped. {REORIENT}"
        )


def _parting(line: np.ndarray, other: np.ndarray) -> int:
    """The index at which a line leaves another. In a wide tube the two may run side by side before they part."""
    is_beside = cdist(line, other).min(axis=1) <= _SIDE_BY_SIDE_MM
    return len(line) - 1 if is_beside.all() else int(is_beside.argmin()) - 1


def _along(line: np.ndarray) -> np.ndarray:
    """The length up to each point, measured over every fourth so that the voxels' zigzag does not add to it."""
    marks = np.unique([*range(0, len(line), 4), len(line) - 1])
    lengths = np.linalg.norm(np.diff(line[marks], axis=0, prepend=line[:1]), axis=1).cumsum()
    return np.interp(np.arange(len(line)), marks, lengths)


def _point_at(line: np.ndarray, length_mm: float) -> np.ndarray:
    """That far along a line, or else at its end."""
    return line[np.abs(_along(line) - length_mm).argmin()]


def _forks(bronchus: np.ndarray, lines: list[np.ndarray]) -> list[_Fork]:
    """From the carina outwards."""
    lengths, forks = _along(bronchus), []
    for line in lines:
        index = _parting(bronchus, line)
        if 0 < index < len(bronchus) - 1 and lengths[index] >= _RIGHT_MM[0]:
            (beside,) = np.nonzero(cdist(line, bronchus[: index + 1]).min(axis=1) <= _SIDE_BY_SIDE_MM)
            forks.append(_Fork((bronchus[index] + line[beside[-1]]) / 2, lengths[index]))
    return sorted(forks, key=lambda fork: fork.along_mm)


def _bronchus_end(
    bronchus: np.ndarray, forks: list[_Fork], shortest_mm: float, usual_mm: float, longest_mm: float
) -> tuple[np.ndarray, bool]:
    """The first fork or, if none is seen, as when a lobe's bronchus is blocked, its usual place."""
    for fork in forks:
        if shortest_mm <= fork.along_mm <= longest_mm:
            return fork.point, False
    return _point_at(bronchus, usual_mm), True
