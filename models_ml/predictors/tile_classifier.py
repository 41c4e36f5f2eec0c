"""Trained networks that classify a patient's tiles."""

from functools import partial

import pandas as pd
import torch

from models_ml.networks.steps import logits
from models_ml.patients import Patients
from models_ml.plugin import Prediction
from models_ml.predictors.trained import Networks
from warehouse.labels import CLASSES


class TileClassifier(Networks):
    def predict(self, patients: Patients) -> Prediction:
        frame = self._probabilities(patients)
        # The fold runner needs scores to set their scale. Those that are reported come from the votes in SQL.
        return Prediction(_scores(frame).groupby(frame["patient_id"]).mean().reindex(patients.ids), frame)

    def tile_risks(self, patients: Patients) -> pd.Series:
        return _scores(self._probabilities(patients).set_index("tile_id"))

    def _probabilities(self, patients: Patients) -> pd.DataFrame:
        assert patients.graphs is not None
        # In full precision, so that stored weights give the same answer on other hardware.
        forward = partial(logits, precision=torch.float32)
        each = [member.outputs(forward, patients.graphs, self.device).softmax(1) for member in self.members]
        mean = torch.stack(each).mean(0).numpy()
        frame = pd.DataFrame(mean, columns=next(names for names in CLASSES.values() if len(names) == mean.shape[1]))
        return patients.graphs.owners.join(frame.reindex(columns=CLASSES["ternary"], fill_value=0.0).add_prefix("p_"))


def _scores(tiles: pd.DataFrame) -> pd.Series:
    return tiles["p_short"] + tiles["p_medium"] / 2
