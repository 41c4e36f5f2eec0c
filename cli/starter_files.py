"""The entries of a new study.yml for slides, scans, mutations and expression."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cli.draft import Draft
from cli.guesses import names_a_patient
from warehouse.config.scans import ScanSource
from warehouse.errors import StudyError, listing
from warehouse.extras import require_extra
from warehouse.loading.patterns import match_files
from warehouse.loading.scan_files import find_scans
from warehouse.loading.slides import slide_labels
from warehouse.readers.cores import file_names

_MOST_OPENED = 20
_NEEDS = {"regions": "slides", "gene_sets": "expression", "signature": "expression", "masks": "scans", "lung": "scans"}


@dataclass(frozen=True)
class MoreFiles:
    """Paths and patterns, absolute or from the current folder."""

    slides: str | None = None
    regions: str | None = None
    mutations: str | None = None
    expression: str | None = None
    gene_sets: str | None = None
    signature: str | None = None
    scans: str | None = None
    masks: str | None = None
    lung: bool = False

    @property
    def models(self) -> list[str | dict[str, str]]:
        """Those that suit these files."""
        wanted: list[tuple[object, str | dict[str, str]]] = [
            (self.slides, {"name": "lasso-cox", "features": "morphology"}),
            (self.signature, "immunoscore"),
            (self.signature and self.scans, "radiomic-immunoscore"),
            (
                self.scans and not self.signature and (self.masks or not self.lung),
                {"name": "classical", "features": "radiomics"},
            ),
            (self.lung, "lung-sage"),
        ]
        return [model for is_wanted, model in wanted if is_wanted]


def describe_more(draft: Draft, files: MoreFiles, patients: set[str], from_study: Callable[[Path], str]) -> None:
    def path(pattern: str) -> str:
        match_files(Path.cwd(), pattern, set(), is_deep=True)
        return from_study(Path(pattern))

    for option, needed in _NEEDS.items():
        if getattr(files, option) and not getattr(files, needed):
            raise StudyError(f"--{option.replace('_', '-')} goes with --{needed}.")
    if files.slides:
        draft.lines.append("slides:")
        draft.add("  - path", path(files.slides))
        if files.regions:
            draft.add("    regions", path(files.regions), "a file for each slide, with its name")
        else:
            draft.lines.append("    # regions: regions/*.geojson  # without them, all the tissue is measured")
        outlines = set(match_files(Path.cwd(), files.regions, set())) if files.regions else set()
        labels = [label for label in match_files(Path.cwd(), files.slides, set()) if label not in outlines]
        _describe_slides(draft, slide_labels(files.slides, labels), patients)
        draft.lines.append("nuclei: {max_area_um2: 300}  # larger ones are dropped as tissue folds")
    if files.scans:
        draft.lines.append("scans:")
        draft.add("  - path", path(files.scans), "one for each patient")
        draft.add("    masks", files.masks and path(files.masks), "each scan's tumour mask or RTSTRUCT, with its name")
        draft.lines.append("    # mask_labels: [GTV-1]  # the tumour, if a mask has several labels or structures")
        if files.lung and not files.masks:
            draft.lines.append(
                "    # boxes: {path: boxes.csv, coordinates: lps}  # in place of masks; gives no radiomics"
            )
        _describe_scans(draft, files, patients)
    if files.lung:
        draft.lines.append("lung:")
        draft.add("  lobes", "lungmask", "a pretrained network; or approximate, or give `lobes` masks under scans")
        draft.add("  encoder", "medicalnet", "a pretrained 3D network; or resnet18")
    if files.mutations:
        draft.lines.append("mutations:")
        draft.add("  path", path(files.mutations), "a patient who is not in it counts as not sequenced")
    if files.expression:
        draft.lines.append("expression:")
        draft.add("  path", path(files.expression))
        if files.gene_sets:
            draft.add("  gene_sets", path(files.gene_sets))
        if files.signature:
            draft.add("  signature", path(files.signature), "gives the feature set `immune`")


def _describe_scans(draft: Draft, files: MoreFiles, patients: set[str]) -> None:
    source = ScanSource.model_construct(path=str(files.scans), masks=files.masks)
    matches = {each: match_files(Path.cwd(), each, set(), is_deep=True) for each in (source.path, source.masks) if each}
    names = [name for scan in find_scans(source, matches, Path.cwd()) for name in scan.names]
    if not names_a_patient(names, patients):
        draft.add("    samples", None, "a table of image and patient, as the scans are not named after patients")


def _describe_slides(draft: Draft, labels: list[str], patients: set[str]) -> None:
    require_extra("slides", "Reading slides")
    from models_ml.extractors.nuclei.slide import UnknownPixelSize, open_slide

    unsized = []
    for label in labels[:_MOST_OPENED]:
        try:
            with open_slide(Path(label), None):
                pass
        except UnknownPixelSize:
            unsized.append(Path(label).name)
        except StudyError as error:
            draft.to_state.append(f"what to do with {label}: {error}")
    if unsized:
        draft.add("    microns_per_pixel", None, f"the pixel size, which {listing(unsized, 2)} does not record")
    if not names_a_patient((name for label in labels for name in file_names(label)), patients):
        draft.add("    samples", None, "a table of image and patient, as the slides are not named after patients")
