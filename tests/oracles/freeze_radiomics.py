"""Writes radiomics_lidc.csv: python -m tests.oracles.freeze_radiomics DATA PEER_PYTHON

PyRadiomics' features of a lung nodule, under our default settings. See benchmarks/radiomics.py for PEER_PYTHON.
"""

import sys
from pathlib import Path

from benchmarks.radiomics import run_peer
from warehouse.config.radiomics import Radiomics

if __name__ == "__main__":
    data, python = sys.argv[1:]
    files = (Path(data) / "imaging" / "ct_lidc_0314" / f"{name}.nii.gz" for name in ("ct", "nodules"))
    features = run_peer(python, *files, Radiomics(), margin=50)["features"]
    rows = [f"{name},{value:.8g}\n" for name, value in features.items()]
    Path(__file__).with_name("radiomics_lidc.csv").write_text("".join(["feature,value\n", *rows]))
