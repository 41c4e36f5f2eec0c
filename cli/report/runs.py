"""Which runs the report stands on."""

from cli.report.page import Sources
from cli.report.parts import Paragraph, Part, Section


def section(sources: Sources) -> Section:
    runs = sources.query("""
        select model as "Model", endpoint as "Trained on", run_id as "MLflow run",
            strftime(finished_at_utc, '%Y-%m-%d %H:%M') as "Finished (UTC)",
            replace(trim(settings::text, '{}'), '"', '') as "Settings"
        from runs where is_current order by finished_at_utc
    """)
    parts: list[Part] = [sources.grid("runs", "The current run of each model.", runs)] if len(runs) else []
    stale = sources.query("""
        select model, endpoint, last(changed_inputs order by finished_at_utc) as changed from runs
        group by all having not bool_or(is_current) order by all
    """)
    parts += [
        Paragraph(f"{model} on {endpoint} is left out: its data ({changed}) has changed since. Train it again.")
        for model, endpoint, changed in stale.itertuples(index=False)
    ]
    return Section("Runs", parts)
