"""From one fold's patients to a trained classifier of tiles."""

from functools import partial

import pandas as pd
import torch

from models_ml.cell_graphs import CellGraphs
from models_ml.networks.fitting import Labelled, Recipe, fit_network, tile_weights
from models_ml.networks.steps import fastest_precision
from models_ml.plugin import Fold
from models_ml.predictors.cell_graph import TileSettings, TileVoting
from models_ml.predictors.tile_classifier import TileClassifier
from models_ml.predictors.trained import (
    Member,
    learn_scaling,
    pick_device,
    prepared,
    refusing_divergence,
    require_torch_cluster,
)
from warehouse.errors import StudyError
from warehouse.labels import CLASSES


def train_classifier(predictor: TileVoting, fold: Fold) -> TileClassifier:
    settings: TileSettings = predictor.settings
    graphs = fold.sample.patients.graphs
    assert graphs is not None
    if settings.jitter_um:
        require_torch_cluster()
    radius_um = settings.radius_um or graphs.radius_um
    classes = CLASSES[settings.labels]
    labels = fold.sample.outcomes[settings.labels].dropna().map(classes.index)
    train_ids, validation_ids = (labels.index.intersection(ids) for ids in (fold.train_ids, fold.validation_ids))
    if labels[train_ids].nunique() < 2 or validation_ids.empty:
        raise StudyError(
            "A fold has too few labelled patients to train and to validate on. "
            "Move the thresholds under `labels:` in study.yml."
        )
    train = graphs.only(train_ids)
    scaling = learn_scaling(train.tiles)

    def labelled(part: CellGraphs) -> Labelled:
        owners = part.owners["patient_id"]
        targets = torch.tensor(labels[owners].to_numpy(int))
        patients = torch.tensor(pd.factorize(owners)[0])
        weights = tile_weights(patients, targets, balance_classes=settings.balance_classes)
        return Labelled(prepared(part, scaling, radius_um), targets, weights)

    device = pick_device(settings.device)
    architecture = predictor.architecture(len(scaling.columns), len(classes))
    recipe = Recipe(
        radius_um=radius_um,
        device=device,
        precision={"fp32": torch.float32, "bf16": torch.bfloat16}.get(settings.precision, fastest_precision(device)),
        seed=fold.seed + settings.seed,
        **settings.model_dump(
            include={"learning_rate", "weight_decay", "batch_size", "epochs", "patience", "jitter_um"}
        ),
    )
    with refusing_divergence():
        network, epoch = fit_network(
            partial(predictor.network, architecture),
            recipe,
            labelled(train),
            labelled(graphs.only(validation_ids)),
            fold.on_epoch,
        )
    note = f"lowest validation loss at epoch {epoch}"
    return TileClassifier([Member(scaling, network, architecture, radius_um)], graphs.features, settings.device, note)
