"""From one fold's patients to a trained classifier of tiles."""

from typing import Literal

import pandas as pd
import torch

from models_ml.networks.fitting import Labelled, Recipe, fit_network, tile_weights
from models_ml.networks.network import Architecture
from models_ml.networks.scaling import Scaling
from models_ml.networks.steps import fastest_precision
from models_ml.patients import CellGraphs
from models_ml.plugin import Fold
from models_ml.predictors.cell_graph import NetworkSettings
from models_ml.predictors.tile_classifier import TileClassifier, connected, pick_device, require_torch_cluster
from warehouse.errors import StudyError
from warehouse.labels import CLASSES


def train_classifier(
    convolution: Literal["gin", "gcn"], pooling: Literal["topk", "sag"], settings: NetworkSettings, fold: Fold
) -> TileClassifier:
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
    scaling = Scaling.learn(train.tiles)
    if not len(scaling.columns):
        raise StudyError("No cell feature varies. State `features:` or `categories:` for the cells in study.yml.")

    def labelled(part: CellGraphs) -> Labelled:
        owners = part.owners["patient_id"]
        targets = torch.tensor(labels[owners].to_numpy(int))
        patients = torch.tensor(pd.factorize(owners)[0])
        weights = tile_weights(patients, targets, balance_classes=settings.balance_classes)
        return Labelled(scaling.apply(connected(part, radius_um)), targets, weights)

    device = pick_device(settings.device)
    architecture = Architecture(
        convolution,
        pooling,
        len(scaling.columns),
        len(classes),
        **settings.model_dump(include={"width", "ratio", "dropout", "edge_weights"}),
    )
    recipe = Recipe(
        radius_um=radius_um,
        device=device,
        precision={"fp32": torch.float32, "bf16": torch.bfloat16}.get(settings.precision, fastest_precision(device)),
        seed=fold.seed + settings.seed,
        **settings.model_dump(
            include={"learning_rate", "weight_decay", "batch_size", "epochs", "patience", "jitter_um"}
        ),
    )
    try:
        network, epoch = fit_network(
            architecture, recipe, labelled(train), labelled(graphs.only(validation_ids)), fold.on_epoch
        )
    except FloatingPointError as error:
        raise StudyError(f"Training diverged: {error}. Lower the learning_rate.") from None
    note = f"lowest validation loss at epoch {epoch}"
    return TileClassifier([(scaling, network)], settings.labels, graphs.features, radius_um, settings.device, note)
