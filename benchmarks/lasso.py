"""Leave-one-out, screening and a 10-fold penalty search beside R: python -m benchmarks.lasso [EVERY]

Needs ONCOMART_DATA, and R with survival and glmnet. R runs every EVERY-th fold (default 1), and its time is scaled.
Ours is the whole `oncomart train` command, with its start-up, tracking and marts.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.build import measure

HERE = Path(__file__).parent


def main(every: str) -> None:
    data = Path(os.environ["ONCOMART_DATA"])
    with tempfile.TemporaryDirectory() as scratch:
        study = Path(scratch) / "study"
        study.mkdir()
        shutil.copy(HERE.parent / "examples" / "kidney_morphology" / "study.yml", study)
        (Path(scratch) / "data").symlink_to(data)
        measure("build", "--study", str(study))
        ours, _ = measure("train", "lasso-cox", "--study", str(study))
    command = ["Rscript", str(HERE / "lasso_recipe.R"), str(data / "omics" / "cheng_kirc_morphology"), every]
    folds, seconds, patients = map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())
    peer = seconds * patients / folds
    print(f"R: {peer:.0f} s, from {folds:.0f} of {patients:.0f} folds. oncomart: {ours:.1f} s, {peer / ours:.1f}x")


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else "1")
