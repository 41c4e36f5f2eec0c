from pathlib import Path

import numpy as np
import pytest

from cli.demo.chest import simulated_chest
from models_ml.extractors.lung.weights import find_weights
from warehouse.config.lung import Lung


@pytest.fixture(scope="session")
def chest():
    """A simulated scan, its tumour in the left lower lobe, and its lobes."""
    return simulated_chest(np.random.default_rng(0), "left_lower", size=1)


@pytest.fixture(scope="session")
def resnet18():
    """The published weights, from the hub or its cache."""
    return find_weights(Lung(encoder="resnet18"), Path(), needs_lobes=False)["encoder_weights"]
