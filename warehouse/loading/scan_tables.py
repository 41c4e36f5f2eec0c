"""What the extractors measured in a study's scans, as raw tables."""

import pandas as pd
import pyarrow as pa

from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import NOT_INCLUDED, Roster
from warehouse.loading.scans import Scan, plan_scans
from warehouse.storage import read_json
from warehouse.study import Study
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, Schema

RADIOMICS_FILE = "features.json"
LUNG_FILES = {"nodes": "nodes.parquet", "edges": "edges.parquet", "crop": "tumour.npy", "picture": "check.jpg"}
SCAN_SCHEMAS: dict[str, Schema] = {
    "scans": dict.fromkeys(["patient_id", "source_file", "tumour_crop", "lung_key"], TEXT),
    "lung_nodes": {"patient_id": TEXT, "node_number": INTEGER, "node": TEXT, "kind": TEXT}
    | dict.fromkeys(["x_mm", "y_mm", "z_mm", "volume_ml"], NUMBER)
    | {"is_approximate": BOOLEAN, "features": pa.list_(pa.float32())},
    "lung_edges": {"patient_id": TEXT, "src": INTEGER, "dst": INTEGER},
}


class ScanTables:
    """`tables` are the raw tables by name, `radiomics` goes to the patients' values, `left_out` to the exclusions."""

    def __init__(self, study: Study, inventory: Inventory, roster: Roster, patients: pd.Series) -> None:
        scans, unused = plan_scans(study, inventory, roster)
        measured = {scan.patient_id: read_json(scan.radiomics / RADIOMICS_FILE) for scan in scans if scan.radiomics}
        self.radiomics = (
            pd.DataFrame(measured, dtype=float)
            .rename_axis("feature")
            .melt(var_name="patient_id", ignore_index=False)
            .reset_index()
            .assign(kind="features", name="radiomics")
        )
        self.tables = {"scans": pd.DataFrame([_described(study, scan) for scan in scans])}
        for name in ("nodes", "edges"):
            parts = [
                pd.read_parquet(scan.lung / LUNG_FILES[name]).assign(patient_id=scan.patient_id)
                for scan in scans
                if scan.lung
            ]
            self.tables[f"lung_{name}"] = pd.concat(parts) if parts else pd.DataFrame()
        passed_over = pd.DataFrame(
            {"patient_id": each.patient_id, "reason": each.excluded_because, "detail": each.volume.label}
            for each in unused
            if each.excluded_because != NOT_INCLUDED
        )
        self.left_out = [passed_over.assign(unit="scan", excluded_from="everything")]
        if study.config.lung:
            absent = patients[~patients.isin([scan.patient_id for scan in scans])].to_frame("patient_id")
            self.left_out.append(absent.assign(unit="patient", excluded_from="models of lung graphs", reason="no scan"))


def _described(study: Study, scan: Scan) -> dict[str, str]:
    about = {"patient_id": scan.patient_id, "source_file": scan.label}
    if not scan.lung:
        return about
    crop = (scan.lung / LUNG_FILES["crop"]).relative_to(study.root).as_posix()
    return about | {"tumour_crop": crop, "lung_key": scan.lung.name}
