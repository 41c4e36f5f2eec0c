"""A methods text written from the study's settings, and the REMARK items that the study can answer."""

from importlib.metadata import version

import pandas as pd

from cli import wording
from cli.report import measurements
from cli.report.page import Sources
from cli.report.parts import Group, Paragraph, Part, Section
from cli.wording import listed
from warehouse.config.study import Config

_YOURS = "For the authors to state."


def section(sources: Sources) -> Section:
    runs = sources.query("""
        select runs.*, n
        from runs join (select run_id, count(distinct patient_id) as n from patient_predictions group by all)
            using (run_id)
        where is_current order by finished_at_utc
    """)
    if runs.empty:
        return Section("Methods", [])
    texts = [
        _validation(sources, runs),
        *_tissue(sources),
        *measurements.texts(sources),
        *_labels(sources, runs),
        *_models(runs),
        _statistics(sources),
    ]
    parts: list[Part] = [Paragraph(wording.SIMULATED)] if sources.study.config.simulated else []
    caption = "REMARK (McShane et al., 2005) lists what a study of a prognostic marker should report."
    checklist = Group("REMARK checklist", [sources.grid("remark", caption, _remark(sources))], is_open=False)
    return Section("Methods", [*parts, *map(Paragraph, texts), checklist])


def _cohorts(sources: Sources, role: str) -> str:
    sql = "select cohort, count(*) as n from patients where cohort_role = ? group by 1 order by min(cohort_order)"
    return listed([f"{row.cohort} (n = {row.n:,})" for row in sources.query(sql, role).itertuples()])


def _validation(sources: Sources, runs: pd.DataFrame) -> str:
    settings = sources.study.config.validation
    scheme = "holding out one batch at a time"
    if settings.hold_out == "patients":
        scheme = f"{settings.folds}-fold cross-validation of patients, stratified by event status"
    repeats = f", repeated {settings.repeats} times with each patient's risks averaged" if settings.repeats > 1 else ""
    text = (
        f"Models were developed in {_cohorts(sources, 'development')} and assessed by {scheme}{repeats} (seed "
        f"{settings.seed}). Scaling, imputation, feature selection, penalties and cut-offs were learnt in each fold "
        "without its held-out patients. Before pooling, fitted scores were standardised among each fold's training "
        "patients, whose median divided high from low risk. "
    )
    alone = runs[runs["settings"].str.contains('"leave_one_out": ?true')]["model"].tolist()
    text += f"For {listed(alone)}, each patient was held out in turn instead. " if alone else ""
    first = runs[runs["is_first_fold_only"]]["model"].tolist()
    text += f"For {listed(first)}, only the first fold was run. " if first else ""
    external = _cohorts(sources, "external")
    return text + (f"The final models were applied unchanged to {external}." if external else "")


def _tissue(sources: Sources) -> list[str]:
    config = sources.study.config
    if not config.cells:
        return []
    images, cells = sources.query("select count(*), sum(cell_count)::bigint from images").iloc[0]
    text = (
        f"In {images:,} images with {cells:,} cells, cells within {config.graphs.radius_um:g} µm were joined, with a "
        f"weight inversely proportional to their distance. Images were cut into tiles of at most "
        f"{config.graphs.tile_cells} cells."
    )
    return [*_slides(sources), text]


def _labels(sources: Sources, runs: pd.DataFrame) -> list[str]:
    texts = []
    for scheme in runs["scheme"].dropna().unique():
        lower, upper = getattr(sources.study.config.labels, scheme)
        middle = ", medium-term for an event in between," if scheme == "ternary" else ""
        rule = f"before {lower:g} months{middle} and long-term for follow-up beyond {upper:g}"
        if scheme == "horizon":
            rule = f"within {upper:g} months and long-term for others followed that long"
        texts.append(
            f"The {scheme} label was short-term for an event {rule}; other patients were scored but not trained on."
        )
    return [" ".join(texts)] if texts else []


def _slides(sources: Sources) -> list[str]:
    config = sources.study.config
    if not config.slides:
        return []
    kinds = {"tumour regions" if each.regions else "detected tissue" for each in config.slides}
    kinds |= {"detected tissue" for each in config.slides if each.regions_optional}
    return [
        f"H&E slides were analysed at 0.5 µm a pixel within {' or '.join(sorted(kinds, reverse=True))}, after "
        "structure-preserving colour normalisation (Vahadane) fitted to each slide. Nuclei were segmented by "
        f"hierarchical multilevel thresholding and a watershed; those above {config.nuclei.max_area_um2:g} µm² were "
        "dropped as tissue folds. Ten measurements of size, shape, colour and distance to Delaunay neighbours were "
        "each summarised over a patient's slides by a histogram with ten fixed bins, and by the mean, standard "
        "deviation, skewness, kurtosis and entropy."
    ]


def _models(runs: pd.DataFrame) -> list[str]:
    return [
        f"{run.model} ({run.endpoint}; {run.n:,} patients scored) {run.method}. {run.missing_values}"
        for run in runs.itertuples()
    ]


def _statistics(sources: Sources) -> str:
    settings = sources.study.config.evaluation
    horizons = listed([f"{horizon:g}" for horizon in sorted(set(settings.horizons_months))])
    has_groups = sources.query("select bool_or(stage_basis = 'group') is true from patients").iloc[0, 0]
    return (
        f"Discrimination was measured by Harrell's C, Uno's C up to {max(settings.horizons_months):g} months, and the "
        f"AUC at {horizons} months with inverse probability of censoring weights. Brier scores, calibration, decision "
        "curves and net reclassification used Kaplan-Meier estimates for censoring, and probabilities learnt within "
        f"each fold. Their 95% intervals are percentiles of {settings.resamples:,} resamples of patients (for "
        "calibration groups, log-log intervals), and do not include the variation from training. Survival was "
        "compared by log-rank tests and Cox models with Efron's rule for ties, on complete cases; proportional hazards "
        "were checked by a score test. A model was judged to add to stage "
        f"({'each group a level' if has_groups else 'T, N and M as ordered numbers'}) if its coefficient was positive "
        "and the likelihood-ratio p was below 0.01 after Holm's adjustment across models. Other p values are two-sided "
        f"and unadjusted. The analysis used oncomart {version('oncomart')}."
    )


def event_definitions(config: Config) -> str:
    """Of every endpoint. Cohorts are named where they define one differently."""
    cohorts: dict[str, dict[str, list[str]]] = {}
    for cohort in config.clinical:
        for name, endpoint in cohort.endpoints.items():
            events = ", or ".join(f"{' or '.join(part.event_values)} in {part.event}" for part in endpoint.parts)
            meaning = events + ", whichever came first" * (len(endpoint.parts) > 1)
            cohorts.setdefault(name, {}).setdefault(meaning, []).append(cohort.cohort)
    return "; ".join(
        f"{name}{f' in {listed(own)}' * (len(meanings) > 1)}: an event is {meaning}"
        for name, meanings in cohorts.items()
        for meaning, own in meanings.items()
    )


def _remark(sources: Sources) -> pd.DataFrame:
    config = sources.study.config
    follow_up = "; ".join(
        f"{row.cohort}, {row.endpoint}: {row.n:,} patients, {row.events:,} events, median follow-up "
        f"{wording.number(row.median_months, 1)} months"
        for row in sources.query("select * from follow_up order by cohort, endpoint").itertuples()
    )
    covariates = sources.query("select distinct covariate from covariates order by all")["covariate"].tolist()
    models = sources.query("select distinct model from runs where is_current order by all")["model"].tolist()
    tried = sources.query("select count(*) from runs").iloc[0, 0]
    has_treatment = any(cohort.treatment for cohort in config.clinical)
    items = [
        ("Marker, objectives and hypotheses", _YOURS),
        ("Patients and eligibility", "Cohort has their characteristics. Their source is for the authors to state."),
        ("Treatments", "See Treatment benefit. How it was chosen is for the authors." if has_treatment else _YOURS),
        ("Specimens", _YOURS),
        ("Assay and blinding", _YOURS),
        ("Design and follow-up", f"{follow_up}."),
        ("Endpoints", f"{event_definitions(config)}. The start of follow-up is for the authors to state."),
        (
            "Candidate variables",
            f"Covariates: {listed(covariates) or 'none'}. Models: {listed(models)}, from {tried} runs.",
        ),
        ("Sample size", _YOURS),
        ("Statistical methods", "See Methods."),
        ("Handling of marker values", "Continuous, and cut at the training median. See Final models."),
        ("Flow of patients", "See Data quality."),
        ("Characteristics and missing values", "See Cohort."),
        ("Marker against standard factors", "See the risk groups under Kaplan-Meier curves."),
        ("Univariable analyses", "See Kaplan-Meier curves and Cox regression."),
        ("Multivariable analyses", "See Cox regression."),
        ("Effects with standard factors included", "See risk + stage + covariates under Cox regression."),
        ("Assumptions and validation", "See the PH tests under Cox regression, Subgroups and At fixed times."),
        ("Interpretation and limitations", _YOURS),
        ("Implications", _YOURS),
    ]
    return pd.DataFrame(items, range(1, len(items) + 1), ["Topic", "In this study"]).rename_axis("Item").reset_index()
