"""Training and applying `graph-cox`."""

from functools import partial

import pandas as pd
import torch

from models_ml.cell_graphs import CellGraphs
from models_ml.networks.survival import Followed, Schedule, TileRisk, attend, fit_survival, tile_outputs
from models_ml.patients import Patients
from models_ml.plugin import Fold, Prediction
from models_ml.predictors.graph_cox import GraphCoxSettings
from models_ml.predictors.trained import Member, Networks, learn_scaling, pick_device, prepared, refusing_divergence
from warehouse.errors import StudyError


class AttentionCox(Networks):
    def predict(self, patients: Patients) -> Prediction:
        graphs = _graphs(patients)
        owners = torch.tensor(patients.ids.get_indexer(graphs.owners["patient_id"]))
        risks = [attend(outputs, owners, len(patients.ids)) for outputs in self._outputs(graphs)]
        return Prediction(pd.Series(torch.stack(risks).mean(0).numpy(), patients.ids))

    def tile_risks(self, patients: Patients) -> pd.Series:
        graphs = _graphs(patients)
        return pd.Series(torch.stack(self._outputs(graphs)).mean(0)[:, 0].numpy(), graphs.owners["tile_id"])

    def _outputs(self, graphs: CellGraphs) -> list[torch.Tensor]:
        return [member.outputs(tile_outputs, graphs, self.device) for member in self.members]


def train_graph_cox(settings: GraphCoxSettings, fold: Fold) -> AttentionCox:
    train, validation = (fold.sample.only(ids) for ids in (fold.train_ids, fold.validation_ids))
    if not all(part.survival[1].any() for part in (train, validation)):
        raise StudyError(
            "A fold has too few events to train and to validate on. Use a simpler model, such as signature."
        )
    graphs, device = _graphs(train.patients), pick_device(settings.device)
    scaling, radius_um = learn_scaling(graphs.tiles), settings.radius_um or graphs.radius_um
    followed = []
    for part in (train, validation):
        own = _graphs(part.patients)
        arrays = part.patients.ids.get_indexer(own.owners["patient_id"]), *part.survival
        followed.append(Followed(prepared(own, scaling, radius_um), *map(torch.tensor, arrays)))
    architecture = {"features": len(scaling.columns)} | settings.model_dump(include={"width", "dropout"})
    schedule = Schedule(
        device=device,
        seed=fold.seed + settings.seed,
        **settings.model_dump(include=set(Schedule.__annotations__) - {"device", "seed"}),
    )
    with refusing_divergence():
        network, epoch = fit_survival(
            partial(TileRisk, **architecture), schedule, followed[0], followed[1], fold.on_epoch
        )
    note = f"lowest validation loss at epoch {epoch}"
    return AttentionCox([Member(scaling, network, architecture, radius_um)], graphs.features, settings.device, note)


def _graphs(patients: Patients) -> CellGraphs:
    assert patients.graphs is not None
    return patients.graphs
