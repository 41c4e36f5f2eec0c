"""Radiomic features of the IBSI CT phantom, beside PyRadiomics: python -m benchmarks.radiomics DATA PEER_PYTHON

DATA is the folder of public data. PEER_PYTHON has PyRadiomics, which needs a C compiler and its own environment:

    python3.11 -m venv peer
    peer/bin/pip install numpy setuptools wheel versioneer
    peer/bin/pip install --no-build-isolation pyradiomics==3.0.1

Each side is timed from images in memory to features, at its best of a few runs, and the values are compared.
PyRadiomics is given a margin of 10 voxels, which makes it quicker and its widest LoG less exact.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from models_ml.extractors.radiomics.features import radiomic_features
from models_ml.extractors.scans.masks import read_mask
from models_ml.extractors.scans.volumes import read_scan
from warehouse.config.radiomics import Radiomics

CASES = {
    "unfiltered, own voxels": (Radiomics.model_validate({"resample_mm": "none", "filters": "none"}), 3),
    "filtered, own voxels": (Radiomics.model_validate({"resample_mm": "none"}), 1),
    "filtered, 1 mm (the defaults)": (Radiomics(), 1),
}


def peer_parameters(settings: Radiomics, margin: int) -> dict[str, Any]:
    """The same settings in PyRadiomics' words. It crops to `margin` voxels around the lesion before it filters."""
    setting = {"binWidth": settings.bin_width, "voxelArrayShift": int(settings.energy_shift_hu), "padDistance": margin}
    setting |= {"resampledPixelSpacing": settings.resample_mm, "resegmentRange": settings.window_hu}
    kinds = {"log": ("LoG", {"sigma": settings.log_sigmas_mm}), "wavelet": ("Wavelet", {})}
    return {
        "setting": setting | {"additionalInfo": False, "preCrop": True},
        "imageType": {"Original": {}} | dict(kinds[name] for name in settings.filters),
    }


def run_peer(
    python: str, image: Path, mask: Path, settings: Radiomics, repeats: int = 1, margin: int = 10
) -> dict[str, Any]:
    script = Path(__file__).with_name("radiomics_peer.py")
    # -I keeps this folder off its path, where this module would hide PyRadiomics' package of the same name.
    command = [python, "-I", script, image, mask, json.dumps(peer_parameters(settings, margin)), str(repeats)]
    return json.loads(subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE).stdout)


def main(data: str, python: str) -> None:
    image, mask = (Path(data) / "imaging" / "ibsi" / "ct_phantom" / f"{name}.nii.gz" for name in ("image", "mask"))
    scan = read_scan([image])
    lesion = read_mask(mask, scan)
    for name, (settings, repeats) in CASES.items():
        times = []
        for _ in range(repeats + 1):  # The first may include numba's compiling.
            wall, cpu = time.perf_counter(), time.process_time()
            ours = radiomic_features(scan, lesion, settings)
            times.append((time.perf_counter() - wall, time.process_time() - cpu))
        peer = run_peer(python, image, mask, settings, repeats)
        if set(ours) != set(peer["features"]):
            raise SystemExit(f"The names differ: {sorted(set(ours) ^ set(peer['features']))}")
        gaps = {key: abs(ours[key] - value) / max(abs(value), 1e-12) for key, value in peer["features"].items()}
        largest = np.max([gap for key, gap in gaps.items() if not key.startswith("log-")])
        (wall, cpu), (peer_wall, peer_cpu) = min(times), peer["seconds"]
        print(
            f"{name}, {len(ours):,} features. PyRadiomics: {peer_wall:.2f} s. oncomart: {wall:.2f} s, "
            f"{peer_wall / wall:.1f}x ({peer_cpu / cpu:.1f}x in CPU time). "
            f"Relative difference: median {np.median(list(gaps.values())):.0e}, largest outside LoG {largest:.0e}"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    main(*sys.argv[1:])
