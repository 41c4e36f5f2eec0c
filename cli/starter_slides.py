"""The entries of a new study.yml for slides, mutations and expression."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from cli.draft import Draft
from warehouse.errors import StudyError, listing
from warehouse.extras import require_extra
from warehouse.loading.inventory import match_files
from warehouse.loading.roster import participant
from warehouse.loading.slides import slide_labels
from warehouse.readers.cores import file_names
from warehouse.readers.names import fold

_MOST_OPENED = 20


@dataclass(frozen=True)
class MoreFiles:
    """Paths and patterns, absolute or from the current folder."""

    slides: str | None = None
    regions: str | None = None
    mutations: str | None = None
    expression: str | None = None
    gene_sets: str | None = None


def describe_more(draft: Draft, files: MoreFiles, patients: set[str], from_study: Callable[[Path], str]) -> None:
    def path(pattern: str) -> str:
        match_files(Path.cwd(), pattern, set())
        return from_study(Path(pattern))

    if (files.regions and not files.slides) or (files.gene_sets and not files.expression):
        raise StudyError("--regions goes with --slides, and --gene-sets with --expression.")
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
    if files.mutations:
        draft.lines.append("mutations:")
        draft.add("  path", path(files.mutations), "a patient who is not in it counts as not sequenced")
    if files.expression:
        draft.lines.append("expression:")
        draft.add("  path", path(files.expression))
        if files.gene_sets:
            draft.add("  gene_sets", path(files.gene_sets))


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
    if not any((participant(name) or fold(name)) in patients for label in labels for name in file_names(label)):
        draft.add("    samples", None, "a table of image and patient, as the slides are not named after patients")
