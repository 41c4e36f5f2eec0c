"""Writes radiomics.csv: python -m tests.oracles.freeze_radiomics PEER_PYTHON

PyRadiomics' features of a simulated lesion, under our default settings. See benchmarks/radiomics.py for PEER_PYTHON.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.radiomics import run_peer
from tests.scan_files import saved, simulated_lesion
from warehouse.config.radiomics import Radiomics

if __name__ == "__main__":
    (python,) = sys.argv[1:]
    scan, mask = simulated_lesion()
    with TemporaryDirectory() as folder:
        files = saved(scan, Path(folder) / "scan.nrrd"), saved(mask, Path(folder) / "mask.nrrd")
        features = run_peer(python, *files, Radiomics(), margin=50)["features"]
    rows = [f"{name},{value:.8g}\n" for name, value in features.items()]
    Path(__file__).with_name("radiomics.csv").write_text("".join(["feature,value\n", *rows]))
