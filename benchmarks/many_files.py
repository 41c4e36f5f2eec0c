"""An unchanged `run` on simulated files that extractors read: python -m benchmarks.many_files

There are 400 DICOM series of 150 files, and 5,000 files of a plugin. So that the first run is short, the series are of
patients outside the clinical table, and three other scans are measured. An unchanged run checks every file either way.
"""

import io
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pydicom
import yaml

from benchmarks.build import ONCOMART
from cli.demo.lesion import write_lesions
from cli.demo.study import CLINICAL, clinical_entry, simulate_patients

_SERIES, _SLICES, _PLUGIN_FILES = 400, 150, 5000
_PLUGIN = """
from oncomart import Extractor

class Length(Extractor):
    name = "length"

    def extract(self, path):
        return {"length": len(path.read_text())}

    def patient(self, path):
        return path.stem.partition(" ")[0]
"""


def _write(folder: Path) -> None:
    rng = np.random.default_rng(0)
    clinical = simulate_patients(rng, 80)
    write_lesions(rng, folder, clinical.pop("infiltration").iloc[:3] * 0 + 0.5)
    clinical.to_csv(folder / CLINICAL)
    header, ct = pydicom.Dataset(), io.BytesIO()
    header.SOPClassUID, header.SOPInstanceUID = pydicom.uid.CTImageStorage, pydicom.uid.generate_uid()
    header.save_as(ct, implicit_vr=True, enforce_file_format=True)
    for series in range(_SERIES):
        (own := folder / "scans" / f"OTHER-{series}" / "visit" / "CT").mkdir(parents=True)
        for number in range(_SLICES):
            (own / f"1-{number:03}.dcm").write_bytes(ct.getvalue())
    for name in ("plugins", "notes"):
        (folder / name).mkdir()
    (folder / "plugins" / "length.py").write_text(_PLUGIN)
    for number, patient in enumerate(rng.choice(clinical.index, _PLUGIN_FILES)):
        (folder / "notes" / f"{patient} {number}.txt").write_text("x" * number)
    config = yaml.safe_load(clinical_entry()) | {
        "simulated": True,
        "scans": {"path": "scans", "masks": "masks"},
        "extractors": {"name": "length", "path": "notes"},
        "models": ["stage"],
    }
    (folder / "study.yml").write_text(yaml.safe_dump(config), encoding="utf-8")


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        _write(Path(folder))
        for name in ["first run", *["unchanged run"] * 3]:
            start, cpu = time.perf_counter(), _cpu_seconds()
            subprocess.run([ONCOMART, "run", "--study", folder], check=True, stdout=subprocess.DEVNULL)
            print(f"{name}: {time.perf_counter() - start:.1f} s, {_cpu_seconds() - cpu:.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
