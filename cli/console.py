"""What the commands print."""

import json
from itertools import groupby
from typing import Any

from cli import wording
from cli.results import results, rows
from warehouse.errors import listing
from warehouse.study import Study


def print_cohort(study: Study) -> None:
    """Counts from which a reversed status or a failed join can be seen."""
    lines = [wording.SIMULATED] if study.config.simulated else []
    events = {
        (cohort.cohort, name): " or ".join(f"{part.event[:40]} {listing(part.event_values)}" for part in endpoint.parts)
        for cohort in study.config.clinical
        for name, endpoint in cohort.endpoints.items()
    }
    with study.connect() as connection:
        lines += [
            "{cohort}, {endpoint}: {n:,} patients, {events:,} events and {censored:,} censored; median time "
            "to either {median:.1f} months.".format(**row)
            + (f" An event is {meaning}." if (meaning := events.get((row["cohort"], row["endpoint"]))) else "")
            for row in rows(
                connection,
                """
                select cohort, endpoint, count(*) as n, count_if(event) as events, count_if(not event) as censored,
                    median(time_months) as median
                from outcomes join patients using (patient_id) group by all order by all
                """,
            )
        ]
        lines += [
            "{cells:,} cells with {features:,} features in {images:,} images of {patients:,} patients: "
            "{tiles:,} tiles, {edges:,} edges.".format(**row)
            for row in rows(
                connection,
                """
                select sum(cell_count) as cells, sum(tile_count) as tiles, count(*) as images,
                    count(distinct patient_id) as patients, (select count(*) from cell_edges) as edges,
                    (select count(*) from intermediate.int_features) as features
                from images having count(*) > 0
                """,
            )
        ]
        lines += [
            "Left out of {excluded_from}: {n:,} {unit}{s}, {reason}{examples}.".format(**row)
            for row in rows(
                connection,
                """
                select coalesce(endpoint, excluded_from) as excluded_from, unit, reason, sum(n) as n,
                    if(sum(n) = 1, '', 's') as s,
                    coalesce(' (' || array_to_string(min(example, 3), ', ')
                        || if(count(*) > 3, ', ...', '') || ')', '') as examples
                from (select *, concat_ws(': ', coalesce(image_id, patient_id), detail) as example from exclusions)
                group by 1, 2, 3 order by n desc, 1, 2, 3 limit 20
                """,
            )
        ]
        if rows(connection, "from exclusions limit 1 offset 3"):
            lines.append('For the whole list: oncomart sql "from exclusions" --format csv')
        lines += [
            "The reported stage of {n:,} patients disagrees with their T, N and M. It is kept; see "
            "patients.stage_disagrees.".format(**row)
            for row in rows(
                connection, "select count_if(stage_disagrees) as n from patients having bool_or(stage_disagrees)"
            )
        ]
        lines += [
            "Left out of the spatial features, as the panel is past their limit: {n:,} cell features. See "
            "spatial_channels; those listed first in study.yml are kept.".format(**row)
            for row in rows(
                connection, "select count_if(unused_because = 'past the limit') as n from spatial_channels having n > 0"
            )
        ]
    print("\n".join(lines))


def print_results(study: Study) -> None:
    with study.connect() as connection:
        found = results(connection, study)
    label = " (simulated data)" if study.config.simulated else ""
    for (endpoint, cohort), group in groupby(found, lambda row: (row["endpoint"], row["cohort"])):
        print(f"\nEndpoint {endpoint}, cohort {cohort}{label}:")
        for row in group:
            print("  " + " ".join(wording.verdict(row)))


def print_search(study: Study, model: str, endpoint: str) -> None:
    query = """
        select repeat, fold, count(*), count_if(status != 'complete'), any_value(settings) filter (is_chosen)
        from tuning_trials where is_current and model = ? and endpoint = ? group by all order by repeat, fold
    """
    print(f"\nSettings that {model} chose, each without its fold's test patients:")
    with study.connect() as connection:
        for repeat, fold, trials, stopped, settings in connection.execute(query, [model, endpoint]).fetchall():
            place = f"repeat {repeat}, fold {fold}" if fold else "final model"
            chosen = ", ".join(f"{key}={value}" for key, value in json.loads(settings).items())
            print(f"  {place}: {chosen} ({trials} trials, {stopped} stopped early)")


def print_models() -> None:
    from models_ml.extractors.plugin import EXTRACTORS
    from models_ml.registry import PLUGINS

    plugins: dict[str, Any] = PLUGINS | {f"{name} (extractor)": kind for name, kind in EXTRACTORS.items()}
    for settings, names in groupby(plugins, lambda name: plugins[name].Settings):
        for name in names:
            print(f"{name}: {(plugins[name].__doc__ or '').strip().splitlines()[0]}")
        for key, field in settings.model_fields.items():
            is_blank = field.default is None or field.is_required()
            default = "" if is_blank else str(getattr(field.default, "name", field.default)).lower()
            if key != "plugin_code":
                print(f"    {f'{key}={default}':<25} {field.description or ''}")
        if space := getattr(plugins[name], "space", None):
            print("    `tune` searches " + ", ".join(f"{key}={text}" for key, text in space.items()))
        print()
