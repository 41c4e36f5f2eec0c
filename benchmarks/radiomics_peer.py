"""PyRadiomics, run by its own Python: radiomics_peer.py IMAGE MASK PARAMETERS_JSON REPEATS"""

import json
import logging
import sys
import time

import SimpleITK as sitk
from radiomics import featureextractor, setVerbosity


def main(image: str, mask: str, parameters: str, repeats: str) -> None:
    setVerbosity(logging.ERROR)
    # PyRadiomics would otherwise truncate the resampled values to the type of the file.
    scan, lesion = sitk.ReadImage(image, sitk.sitkFloat64), sitk.ReadImage(mask)
    extractor = featureextractor.RadiomicsFeatureExtractor(json.loads(parameters))
    times = []
    for _ in range(int(repeats)):
        wall, cpu = time.perf_counter(), time.process_time()
        features = extractor.execute(scan, lesion)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(json.dumps({"seconds": min(times), "features": {name: float(value) for name, value in features.items()}}))


if __name__ == "__main__":
    main(*sys.argv[1:])
