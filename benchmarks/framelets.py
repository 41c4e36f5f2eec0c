"""Framelets of one simulated image of 10,000 cells and 35 features: python -m benchmarks.framelets"""

import numpy as np
from scipy.spatial import KDTree

from benchmarks.cohort import CELLS
from benchmarks.timing import median_seconds
from cli.demo.tissue import arrange
from warehouse.statistics.framelets import MAX_LEVELS, decompose, laplacian, reconstruct


def main() -> None:
    rng = np.random.default_rng(0)
    positions, _ = arrange(rng, CELLS, 0.5)
    ends = KDTree(positions).query_pairs(20, output_type="ndarray")
    weights = 20 / np.linalg.norm(positions[ends[:, 0]] - positions[ends[:, 1]], axis=1).clip(0.5)
    signals = rng.normal(size=(CELLS, 35))
    contenders = {
        f"{levels} levels": lambda levels=levels: decompose(laplacian(CELLS, ends, weights), signals, levels)
        for levels in (2, MAX_LEVELS)
    }
    for name, seconds in median_seconds(contenders, rounds=3).items():
        error = np.abs(reconstruct(laplacian(CELLS, ends, weights), contenders[name]()) - signals).max()
        print(f"{name}: {seconds:.3f} s; largest error of the reconstruction {error:.0e}")


if __name__ == "__main__":
    main()
