"""One scan's graph, as files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import SimpleITK as sitk

from models_ml.extractors.lung.anatomy import KINDS, LANDMARKS, NODES
from models_ml.extractors.lung.crops import node_crops
from models_ml.extractors.lung.encoders import load_encoder
from models_ml.extractors.lung.picture import draw_check
from models_ml.extractors.lung.structures import Structures, find_structures
from warehouse.config.lung import Lung
from warehouse.errors import StudyError
from warehouse.loading.scan_tables import LUNG_FILES


def write_lung_graph(
    folder: Path,
    scan: sitk.Image,
    tumour: sitk.Image,
    lobes: sitk.Image | None,
    settings: Lung,
    encoder_weights: Path,
    lobe_weights: Path | None,
) -> None:
    """Writes the `LUNG_FILES`. The crop is (z, y, x). The masks are on the scan's grid."""
    encode = load_encoder(encoder_weights, settings.encoder, settings.medicalnet_depth)
    found = find_structures(scan, tumour, lobes, settings, lobe_weights)
    crops = node_crops(found.chest.scan, found.airway.landmarks, found.lobes, found.tumour)
    features = encode(crops)
    if not np.isfinite(features).all():
        raise StudyError(f"the encoder in {encoder_weights} gave features that are not numbers.")
    pq.write_table(_nodes(found, features), folder / LUNG_FILES["nodes"])
    src, dst = np.array(found.edges, np.int32).T
    pq.write_table(pa.table({"src": src, "dst": dst}), folder / LUNG_FILES["edges"])
    np.save(folder / LUNG_FILES["crop"], crops[-1])
    draw_check(found).save(folder / LUNG_FILES["picture"], quality=85)


def _nodes(found: Structures, features: np.ndarray) -> pa.Table:
    x, y, z = (found.points + found.origin).T
    return pa.table(
        {
            "node_number": pa.array(range(len(NODES)), pa.int32()),
            "node": NODES,
            "kind": KINDS,
            "x_mm": x,
            "y_mm": y,
            "z_mm": z,
            "volume_ml": [*[None] * len(LANDMARKS), *found.lobes.volumes_ml, found.tumour.volume_ml],
            "is_approximate": found.is_approximate,
            "features": pa.array(list(features), pa.list_(pa.float32())),
        }
    )
