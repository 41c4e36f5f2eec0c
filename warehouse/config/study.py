"""The whole of study.yml, and how its parts have to agree."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from warehouse.config.analysis import Evaluation, ExtractorRequest, Labels, ModelRequest, Validation
from warehouse.config.clinical import Cohort
from warehouse.config.genes import ExpressionSource, MutationSource
from warehouse.config.lung import Lung
from warehouse.config.radiomics import Radiomics
from warehouse.config.scans import ScanSource
from warehouse.config.section import Many, Section
from warehouse.config.tables import IMMUNE, FeatureSource, ScoreSource, extracted_table
from warehouse.config.tissue import CellSource, Graphs, Nuclei, NucleusTables, SlideSource
from warehouse.config.tracking import Tracking
from warehouse.errors import suggestion


class Config(Section):
    title: str | None = None
    simulated: bool = False
    clinical: Annotated[Many[Cohort], Field(min_length=1)]
    cells: Many[CellSource] = []
    features: Many[FeatureSource] = []
    extractors: Many[ExtractorRequest] = []
    scores: Many[ScoreSource] = []
    slides: Many[SlideSource] = []
    nuclei: Nuclei = Nuclei()
    scans: Many[ScanSource] = []
    radiomics: Radiomics = Radiomics()
    lung: Lung | None = None
    mutations: MutationSource | None = None
    expression: ExpressionSource | None = None
    graphs: Graphs = Graphs()
    labels: Labels = Labels()
    validation: Validation = Validation()
    evaluation: Evaluation = Evaluation()
    models: Many[ModelRequest] = []
    tracking: Tracking = Tracking()

    @model_validator(mode="after")
    def _extracted_tables_are_features(self) -> Self:
        made: list[tuple[str, str | None]] = [(each.feature_set, None) for each in self.extractors]
        made += [(IMMUNE, self.expression.cohort)] if self.expression and self.expression.signature else []
        given = {source.name for source in self.features}
        names = [name for name, _ in made]
        for name, cohort in made:
            # Fractions of one cohort may be computed here, and another's elsewhere.
            if names.count(name) > 1 or (name in given and name != IMMUNE):
                raise ValueError(f"two feature sets are called {name!r}. Give one another `name`, or `as`.")
            self.features.append(
                FeatureSource(name=name, path=extracted_table(name), patient="patient_id", cohort=cohort)
            )
        return self

    @model_validator(mode="after")
    def _nuclei_are_cells(self) -> Self:
        self.cells.extend(source.as_cells(self.nuclei) for source in self.slides)
        return self

    @model_validator(mode="after")
    def _our_feature_sets_keep_their_names(self) -> Self:
        ours = {"morphology": "slides"} if self.slides else {}
        ours |= {"composition": "cells", "spatial": "cells"} if self.cells else {}
        ours |= {"radiomics": "scans"} if self.has_radiomics else {}
        for name in (source.name for source in self.features if source.name in ours):
            raise ValueError(f"the feature set `{name}` is made from the {ours[name]}. Give yours another name.")
        return self

    @model_validator(mode="after")
    def _cohorts_fit_together(self) -> Self:
        names = [cohort.cohort for cohort in self.clinical]
        if len(set(names)) < len(names):
            raise ValueError("give each `clinical` entry its own `cohort` name.")
        if not self.endpoints:
            raise ValueError("at least one `clinical` entry must have the role `development`.")
        sources: list[Any] = [*self.cells, *self.features, *self.scores, *self.scans, self.mutations, self.expression]
        for source in filter(None, sources):
            if source.cohort and source.cohort not in names:
                raise ValueError(f"there is no cohort {source.cohort!r}. {suggestion(source.cohort, names)}")
            if not source.cohort and len({cohort.id_prefix for cohort in self.clinical}) > 1:
                raise ValueError(
                    f"state the `cohort` of {source.path!r}: with an `id_prefix` in use, "
                    "a patient ID alone does not say whose they are."
                )
        return self

    @model_validator(mode="after")
    def _scans_fit(self) -> Self:
        if self.lung and not self.scans:
            raise ValueError("`lung` makes graphs of scans: add `scans`.")
        if not self.lung and any(source.lobes or not source.has_radiomics for source in self.scans):
            raise ValueError("`boxes`, `lobes` and `radiomics: false` are for lung graphs. Add `lung: {}`.")
        return self

    @property
    def has_radiomics(self) -> bool:
        return any(source.has_radiomics for source in self.scans)

    @property
    def cell_tables(self) -> list[CellSource]:
        """`cells` as stated. If there are any, graphs are made of them alone, as all cells need the same features."""
        return [source for source in self.cells if not isinstance(source, NucleusTables)]

    @property
    def feature_sets(self) -> list[str]:
        """Those that a model of features chooses among."""
        names = ["morphology"] * bool(self.slides) + ["radiomics"] * self.has_radiomics
        names += [source.name for source in self.features]
        return list(dict.fromkeys(names)) or ["composition"] * bool(self.cells)

    @property
    def endpoints(self) -> list[str]:
        """The endpoints that models can be trained on. The first is the default."""
        development = [cohort for cohort in self.clinical if cohort.role == "development"]
        return list(dict.fromkeys(name for cohort in development for name in cohort.endpoints))

    def id_prefix(self, cohort: str | None) -> str:
        return next(entry.id_prefix for entry in self.clinical if cohort in (None, entry.cohort))
