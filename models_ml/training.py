"""Cross-validate one model on one endpoint, and store the run. An interrupted run resumes."""

from datetime import UTC, datetime

from models_ml.folds import FoldRunner
from models_ml.measuring import how_measured
from models_ml.panel import PANEL_FILE, describe_panel
from models_ml.registry import Choice
from models_ml.run_folder import RunFolder
from models_ml.study_data import input_fingerprints, load_study_data
from models_ml.tracking import Tracker
from warehouse import run_files
from warehouse.labels import require_enough_labels
from warehouse.storage import digest, read_json, remove, write_json
from warehouse.study import FORMAT_VERSION, Study


def train_model(study: Study, choice: Choice, endpoint: str) -> str:
    """Returns the run's ID. The warehouse shows the run after the next build."""
    predictor, tracker = choice.predictor, Tracker(study)
    with study.connect() as connection:
        inputs = input_fingerprints(connection, predictor, endpoint)
        data = load_study_data(connection, predictor.inputs, endpoint)
        if predictor.scheme:
            fewest = choice.settings.get("model", choice.settings).get("fewest_per_class", 1)
            require_enough_labels(connection, endpoint, predictor.scheme, fewest, predictor.eligible(data.patients))
        panel = {**describe_panel(connection, predictor, data), "measuring": how_measured(study, predictor.inputs)}
    seed = study.config.validation.seed
    runner = FoldRunner(predictor, data, seed)
    manifest = {
        "format": FORMAT_VERSION,
        "model": choice.name,
        "plugin": choice.plugin,
        "endpoint": endpoint,
        "scheme": predictor.scheme,
        "is_first_fold_only": predictor.settings.first_fold_only,
        "method": predictor.describe(),
        "missing_values": predictor.missing_values,
        "settings": choice.settings,
        "inputs": inputs,
        "data_fingerprint": digest(inputs),
    }

    key = digest([manifest, read_json(study.internal / "code.json")])
    work = study.internal / "training" / key
    with study.lock(key):
        run_id = read_json(work / run_files.MANIFEST).get("run_id")
        if not (run_id and tracker.reopen(run_id)):
            remove(work)
            tags = {name: str(manifest[name]) for name in ("plugin", "endpoint", "data_fingerprint")}
            tags |= {"data": "simulated"} if study.config.simulated else {}
            run_id = tracker.start(choice.name, choice.settings, tags)
            write_json(work / run_files.MANIFEST, {"run_id": run_id})
        with tracker.running(run_id):
            RunFolder(work, run_id, choice, runner, data, seed, tracker).complete()
            write_json(work / PANEL_FILE, panel)
            finished_at = datetime.now(UTC).replace(tzinfo=None).isoformat()
            write_json(work / run_files.MANIFEST, manifest | {"run_id": run_id, "finished_at": finished_at})
            study.runs.mkdir(exist_ok=True)
            work.replace(study.runs / run_id)
    return str(run_id)
