"""Which source files a study has, and whether the raw tables were read from exactly those."""

import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warehouse.config.tables import EXTRACTED
from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError
from warehouse.loading.patterns import match_files
from warehouse.loading.slides import find_slides
from warehouse.readers import steinbock_folder
from warehouse.storage import digest, file_digest, read_json, write_json
from warehouse.study import Study

# Settings that are applied after a file is read, so that changing one does not read it again.
_APPLIED_LATER = {"path", "microns_per_pixel", "cohort", "samples", "min_cells", "check_spacing", "expectations"}


@dataclass(frozen=True)
class CellTable:
    """`key` changes when the file's content does, or the way in which it is read."""

    path: Path
    label: str
    source: CellSource
    key: str


class Inventory:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._cache_file = study.internal / "file_digests.json"
        self._cached = read_json(self._cache_file)
        self._seen: dict[str, list[int | str]] = {}
        config = study.config
        tables = [table.path for table in [*config.clinical, *config.features, *config.scores]]
        tables += [source.samples.path for source in config.cells if source.samples]
        tables += [label for source in config.scans for label in source.tables]
        self.mutation_files = match_files(study.root, config.mutations.path, set()) if config.mutations else []
        tables += self.mutation_files
        tables += [config.mutations.sequenced.path] if config.mutations and config.mutations.sequenced else []
        tables += config.expression.files if config.expression else []
        # Extractors take an inventory before they have written their tables.
        contents = [
            self.content(label) for label in tables if not label.startswith(EXTRACTED) or self.path(label).exists()
        ]
        others = {self.path(label).resolve() for label in tables}
        self.cell_tables = [
            table
            for source in config.cell_tables
            for table in self._cell_tables(source, match_files(study.root, source.path, others))
        ]
        self.slides = []
        for entry, source in zip(config.slides, config.cells[len(config.cell_tables) :], strict=True):
            for slide in find_slides(study, entry, lambda each: match_files(study.root, each, others), self.content):
                self.slides.append(slide)
                self.cell_tables.append(CellTable(slide.nuclei, slide.label, source, slide.nuclei.stem))
        patterns = dict.fromkeys(each for one in config.scans for each in (one.path, one.masks, one.lobes) if each)
        self.scan_files = {pattern: match_files(study.root, pattern, others, is_deep=True) for pattern in patterns}
        self.extractor_files = {each.path: match_files(study.root, each.path, set()) for each in config.extractors}
        measured = [
            label for files in (self.scan_files, self.extractor_files) for own in files.values() for label in own
        ]
        weights = [config.lung.encoder_weights, config.lung.lobe_weights] if config.lung else []
        self.weights = [self.content(label) for label in weights if label]
        self.digest = digest(
            [
                config.model_dump(include={"scans", "radiomics", "lung", "extractors"}),
                [measured, list(map(self.content, measured))],
                self.weights,
                config.model_dump(include={"clinical", "cells", "features", "scores", "mutations", "expression"}),
                config.validation.test_patients,
                config.graphs.radius_um,  # The limit on neighbours is checked at this radius.
                [[list(covariate.groups) for covariate in cohort.covariates] for cohort in config.clinical],
                contents,
                [(table.label, table.key) for table in self.cell_tables],
            ]
        )

    def path(self, label: str) -> Path:
        return self._study.root / (Path(label).expanduser() if label.startswith("~") else label)

    def is_loaded(self) -> bool:
        return read_json(self._study.raw / "loaded.json").get("inventory") == self.digest

    def mark_loaded(self) -> None:
        write_json(self._study.raw / "loaded.json", {"inventory": self.digest})

    def mark_unloaded(self) -> None:
        (self._study.raw / "loaded.json").unlink(missing_ok=True)

    def remember_digests(self) -> None:
        if self._seen != self._cached:
            write_json(self._cache_file, self._seen, indent=None)
            self._cached = dict(self._seen)

    def _cell_tables(self, source: CellSource, labels: list[str]) -> Iterator[CellTable]:
        settings = [
            source.model_dump(exclude=_APPLIED_LATER, exclude_defaults=True),
            list(source.phenotypes),  # Their order is that of the columns.
            source.samples and source.samples.image_columns,
        ]
        for label in labels:
            regions = steinbock_folder.regions_of(path := self.path(label))
            contents = [self.content(label), regions and self.content(os.path.relpath(regions, self._study.root))]
            yield CellTable(path, label, source, digest([*contents, *settings]))

    def content(self, label: str) -> str:
        """A digest of the file, which is read again only if it may have changed."""
        if label in self._seen:
            return str(self._seen[label][-1])
        try:  # On text, as in `match_files`.
            status = os.stat(os.path.join(self._study.root, os.path.expanduser(label)))  # noqa: PTH111, PTH116, PTH118
        except (FileNotFoundError, NotADirectoryError):
            status = None
        if not (status and stat.S_ISREG(status.st_mode)):
            raise StudyError(f"study.yml names {label!r}, but there is no file {self.path(label)}.")
        # ctime catches a file that was replaced by one with the same size and an old date.
        signature: list[int | str] = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        cached = self._cached.get(label, [])
        self._seen[label] = cached if cached[:-1] == signature else [*signature, file_digest(self.path(label))]
        return str(self._seen[label][-1])


def require_loaded(study: Study) -> None:
    """For plain dbt, which cannot read source files itself."""
    if not Inventory(study).is_loaded():
        raise StudyError("The source files or study.yml are newer than what was read: run oncomart build")
