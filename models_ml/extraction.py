"""Run a study's extractors before its build."""

from models_ml.extractors.immune.extraction import extract_fractions
from models_ml.extractors.nuclei.extraction import extract_nuclei
from models_ml.extractors.plugin import extract_features
from models_ml.extractors.scan_extraction import extract_scans
from warehouse.loading.inventory import Inventory
from warehouse.study import Study


def run_extractors(study: Study) -> Inventory | None:
    """Each does only what is new. Returns the study's inventory if it is loaded already, as a build needs no other."""
    config = study.config
    if not (config.extractors or config.slides or config.scans or (config.expression and config.expression.signature)):
        return None
    with study.lock():
        inventory = Inventory(study)
        inventory.remember_digests()
        are_new = [extract_features(study, inventory, request) for request in config.extractors]
        if extract_fractions(study, inventory) or any(are_new):
            inventory = Inventory(study)  # Their tables are among its files.
        if config.slides:
            extract_nuclei(study, inventory)
        if config.scans:
            extract_scans(study, inventory)
        return inventory if inventory.is_loaded() else None
