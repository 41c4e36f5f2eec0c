"""The four landmarks on an airway's centre lines."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.skeleton import centre_lines
from warehouse.errors import StudyError

ROOT_ABOVE_CARINA_MM = 80
_SHORTEST_TRACHEA_MM, _SHORTEST_BRONCHUS_MM = 15, 8
_SIDE_BY_SIDE_MM = 3.5
# From the carina to the first fork of each main bronchus: the usual length, and the longest.
_MAIN_BRONCHUS_MM = {"left": (50, 80), "right": (22, 40)}


@dataclass(frozen=True)
class Landmarks:
    points: np.ndarray
    """In the order of `anatomy.LANDMARKS`."""
    is_approximate: tuple[bool, ...]
    lines: list[np.ndarray]

    @property
    def carina(self) -> np.ndarray:
        return self.points[1]


def find_landmarks(grid: Grid, mask: np.ndarray) -> Landmarks:
    lines = centre_lines(grid, mask)
    # The lines that end furthest out and down pass through the main bronchi, even if a lobe's leaves the trachea.
    left, right = (max(lines, key=lambda line: line[-1] @ (side, 0, -0.5)) for side in (1, -1))
    trachea = left[_fork(left, right) :: -1]
    left, right = left[_fork(left, right) :], right[_fork(right, left) :]
    carina = (left[0] + right[0]) / 2
    to_left, to_right = (_point_at(bronchus, 30) - carina for bronchus in (left, right))
    if min(to_left[0], -to_right[0]) < 3 or (to_left - to_right)[0] < 18 or (to_left + to_right)[2] > 0:
        raise StudyError(
            "the trachea does not fork downwards into two main bronchi. One may be blocked, "
            "or the file may state the wrong orientation."
        )
    if trachea[-1, 2] - carina[2] < _SHORTEST_TRACHEA_MM:
        raise StudyError(f"less than {_SHORTEST_TRACHEA_MM} mm of trachea was found above the carina.")
    left_end, is_left_guessed = _bronchus_end(left, lines, *_MAIN_BRONCHUS_MM["left"])
    right_end, is_right_guessed = _bronchus_end(right, lines, *_MAIN_BRONCHUS_MM["right"])
    points = np.array([_point_at(trachea, ROOT_ABOVE_CARINA_MM), carina, left_end, right_end])
    return Landmarks(points, (False, False, is_left_guessed, is_right_guessed), lines)


def _fork(line: np.ndarray, other: np.ndarray) -> int:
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


def _bronchus_end(
    bronchus: np.ndarray, lines: list[np.ndarray], usual_mm: float, longest_mm: float
) -> tuple[np.ndarray, bool]:
    """Where a main bronchus first forks. If no fork is seen, as when a lobe's bronchus is blocked, the usual place."""
    lengths = _along(bronchus)
    for fork in sorted({_fork(bronchus, line) for line in lines} - {-1, len(bronchus) - 1}):
        if _SHORTEST_BRONCHUS_MM <= lengths[fork] <= longest_mm:
            return bronchus[fork], False
    return _point_at(bronchus, usual_mm), True
