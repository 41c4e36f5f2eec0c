"""Deconvolution beside R's e1071, and the recovery of known mixtures: python -m benchmarks.deconvolution

Needs ONCOMART_DATA, and R with e1071. Both use one thread. Our time includes reading the files, and R's does not.
"""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from models_ml.extractors.immune.deconvolution import deconvolve
from models_ml.extractors.immune.fractions import fraction_table
from warehouse.config.genes import ExpressionSource, Signature

SIGNATURES = ("TIL10_signature.txt", "immunoStates.tsv", "ABIS_sigmatrixMicro.txt")
NOISE = (0.05, 0.1, 0.2)
MIXTURES = 100


def e1071(signature: pd.DataFrame, levels: pd.DataFrame, tolerance: float = 1e-3) -> tuple[np.ndarray, float, float]:
    """The fractions, and the seconds on the clock and of the processor. The tolerance is e1071's default."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder) / name for name in ("signature.csv", "levels.csv", "fractions.csv")]
        signature.to_csv(files[0])
        levels.to_csv(files[1])
        command = ["Rscript", str(Path(__file__).with_suffix(".R")), *map(str, files), str(tolerance)]
        wall, cpu = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
        return pd.read_csv(files[2], index_col=0).to_numpy(), wall, cpu


def race(expression: Path, path: Path) -> None:
    started = time.perf_counter(), time.process_time()
    table = fraction_table(Path(), ExpressionSource(path=str(expression)), Signature(path=str(path)))
    wall, cpu = time.perf_counter() - started[0], time.process_time() - started[1]

    signature, levels = pd.read_csv(path, sep="\t", index_col=0), pd.read_parquet(expression).set_index("gene")
    genes = signature.index[signature.index.str.upper().isin(levels.index.str.upper())]
    levels = 2 ** levels.rename(str.upper).loc[genes.str.upper()]
    theirs, peer_wall, peer_cpu = e1071(signature.loc[genes], levels)
    ours = table[signature.columns].to_numpy()
    differences = abs(ours - theirs).max(axis=1)
    print(
        f"{path.stem}, {len(genes)} genes (ours: {table['Signature genes'].max():.0f}) x {signature.shape[1]} types, "
        f"{len(ours)} samples: e1071 {peer_wall:.2f} s, oncomart {wall:.2f} s, {peer_wall / wall:.1f}x "
        f"({peer_cpu / cpu:.1f}x by processor time)\n"
        f"  r = {np.corrcoef(ours.ravel(), theirs.ravel())[0, 1]:.5f}; a sample's largest difference: "
        f"median {np.median(differences):.1e}, most {differences.max():.1e}"
    )
    worst = differences.argsort()[-2:]
    tight = e1071(signature.loc[genes], levels.iloc[:, worst], 1e-6)[0]
    print(f"  the two worst samples, with e1071's tolerance at 1e-6: {abs(ours[worst] - tight).max():.1e}")


def recovery(path: Path) -> None:
    """Fractions from a flat Dirichlet, and every level multiplied by log-normal noise."""
    signature, rng = pd.read_csv(path, sep="\t", index_col=0).to_numpy(), np.random.default_rng(0)
    results = []
    for noise in NOISE:
        truth = rng.dirichlet(np.ones(signature.shape[1]), MIXTURES)
        mixtures = truth @ signature.T * rng.lognormal(0, noise, (MIXTURES, len(signature)))
        found = np.array([deconvolve(signature, each).fractions for each in mixtures])
        results.append(f"{np.corrcoef(found.ravel(), truth.ravel())[0, 1]:.4f} at {noise:.0%}")
    print(f"  {MIXTURES} simulated mixtures, r by noise: {', '.join(results)}")


def main() -> None:
    omics = Path(os.environ["ONCOMART_DATA"]) / "omics"
    with threadpool_limits(1):
        for name in SIGNATURES:
            race(omics / "gse26901" / "expression_log2.parquet", omics / "signatures_open" / name)
            recovery(omics / "signatures_open" / name)


if __name__ == "__main__":
    main()
