"""How a run's inputs were measured, as new patients have to be measured in the same way."""

from collections.abc import Mapping, Sequence

from models_ml.extractors.plugin import method_of
from warehouse.errors import StudyError
from warehouse.loading import scans, slides
from warehouse.loading.inventory import Inventory
from warehouse.storage import digest
from warehouse.study import Study


def how_measured(study: Study, inputs: Sequence[str]) -> dict[str, str]:
    """By the key of study.yml: a digest of its settings, of the files that they name, and of the method."""
    config, wanted, found = study.config, set(inputs), {}
    of_cells = {"graphs", "features/spatial", "features/composition"}
    if config.slides and wanted & ({"features/morphology"} | (set() if config.cell_tables else of_cells)):
        found["nuclei"] = digest([slides.METHOD, config.nuclei.model_dump()])
    if config.has_radiomics and "features/radiomics" in wanted:
        found["radiomics"] = digest([scans.METHOD, config.radiomics.model_dump(exclude_defaults=True)])
    if config.lung and wanted & {"lung_graphs", "tumour_crops"}:
        settings = config.lung.model_dump(exclude_defaults=True, exclude={"encoder_weights", "lobe_weights"})
        found["lung"] = digest([scans.METHOD, settings, Inventory(study).weights])
    if (signature := config.expression and config.expression.signature) and "features/immune" in wanted:
        inventory = Inventory(study)
        files = [inventory.content(file.path) for file in (signature, signature.quantile_reference) if file]
        found["signature"] = digest([signature.quantile_normalise, signature.scale, files])
    for request in config.extractors:
        if f"features/{request.feature_set}" in wanted:
            found[f"extractors > {request.feature_set}"] = method_of(request)
    return found


def require_measured_alike(study: Study, inputs: Sequence[str], recorded: Mapping[str, str]) -> None:
    for key, value in how_measured(study, inputs).items():
        if recorded.get(key, value) != value:
            raise StudyError(
                f"New patients would not be measured as those of this run were: `{key}` in study.yml, a file that it "
                "names, or the code that measures it has changed since. Restore that, or train again."
            )
