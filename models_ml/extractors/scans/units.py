"""Signs that a scan's values are not Hounsfield units. Each is one that a true CT, however cropped, does not show."""

import numpy as np

from warehouse.errors import StudyError

_MOST_SAMPLED = 1_000_000
_FEWEST_TO_JUDGE = 1000
_ORIGINAL = "Use the CT as it was before."


def check_hounsfield(name: str, voxels: np.ndarray) -> None:
    low, high = float(voxels.min()), float(voxels.max())
    step = max(1, int((voxels.size / _MOST_SAMPLED) ** (1 / 3)))
    values = voxels[::step, ::step, ::step]
    problem = f"the values of {name}, from {low:.4g} to {high:.4g}, are not Hounsfield units"
    if high - low < 50 and (values != values.round()).any():
        raise StudyError(f"{problem}: they seem to be normalised. {_ORIGINAL}")
    if values.size < _FEWEST_TO_JUDGE:
        return
    # Bone thins out as it gets denser. With an offset, soft tissue is where dense bone would be, above a gap.
    gap, tissue = np.histogram(values, [550, 850, 1150])[0] / values.size
    if tissue > max(0.05, 3 * gap):
        raise StudyError(
            f"{problem}: {tissue:.0%} of them are near 1,000, as if soft tissue had an offset. Subtract it (usually "
            "1,024), or export the scan again with its rescale intercept."
        )
    is_clipped = -900 < low < high and (values == low).mean() > 0.01 and (values == high).mean() > 0.001
    if (low, high) == (0, 255) or (is_clipped and len(np.unique(values)) > 50):
        raise StudyError(f"{problem}: they seem to be cut to a window. {_ORIGINAL}")
