"""Simulated studies of each kind: a small one, and others that are each large in another way."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import yaml
from pyarrow import csv

from cli.demo.immune import EXPRESSION, SIGNATURE, write_expression
from cli.demo.lesion import write_lesions
from cli.demo.lung import write_chests
from cli.demo.slides import write_slides
from cli.demo.study import CLINICAL, clinical_entry, simulate_patients

_TYPES = np.array(["tumour", "T cell", "B cell", "macrophage", "stromal", "endothelial"])
_SCANS = {"path": "scans", "masks": "masks"}
_NEW_SCANS = "--scans new/scans --masks new/masks"
# The networks' own speed has benchmarks of its own. Here they show what is spent around the epochs.
_ONE_EPOCH = {"epochs": 1, "first_fold_only": True}


@dataclass(frozen=True)
class Shape(ABC):
    patients: int

    def write(self, folder: Path) -> list[str]:
        """The study, and in new/ the files of one more patient. Returns the names of its models."""
        rng = np.random.default_rng(7)
        clinical = simulate_patients(rng, self.patients)
        (folder / "new").mkdir(parents=True)
        self._write_files(rng, folder, clinical.pop("infiltration"))
        self._write_files(rng, folder / "new", pd.Series({"newcomer": 0.5}))
        clinical.to_csv(folder / CLINICAL)
        config = yaml.safe_load(clinical_entry()) | {"simulated": True} | self._config()
        (folder / "study.yml").write_text(yaml.safe_dump(config))
        return [model.get("as", model["name"]) for model in config["models"]]

    @property
    @abstractmethod
    def commands(self) -> dict[str, str]:
        """The arguments of those commands that depend on the kind of data."""

    @abstractmethod
    def _write_files(self, rng: np.random.Generator, folder: Path, trait: pd.Series) -> None: ...

    @abstractmethod
    def _config(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Cells(Shape):
    images: int = 1
    """For each patient."""
    cells: int = 400
    markers: int = 8
    first_image_cells: int = 0
    features: int = 50
    scores: int = 0

    @property
    def commands(self) -> dict[str, str]:
        return {
            "init": "--cells cells/*.csv",
            "predict": "signature --cells new/cells/*.csv",
            "tune": "lasso-cox",
            "explain": "--patient SIM-002",
            "framelets": "",
            "ablate": "one-fold --seeds 1",
        }

    def _write_files(self, rng: np.random.Generator, folder: Path, trait: pd.Series) -> None:
        (folder / "cells").mkdir()
        for patient in trait.index:
            cells = self.first_image_cells * (patient == "SIM-001") or self.cells
            for image in range(self.images):
                x, y = rng.uniform(0, 11 * cells**0.5, (2, cells)).round(2)
                about = {"patient": pa.repeat(patient, cells), "x": x, "y": y, "cell_type": rng.choice(_TYPES, cells)}
                levels = {f"M{number}": rng.lognormal(size=cells).round(3) for number in range(self.markers)}
                csv.write_csv(pa.table(about | levels), folder / "cells" / f"{patient}-{image}.csv")
        values = pd.DataFrame(rng.normal(size=(len(trait), self.features)), trait.index).add_prefix("f")
        values.iloc[:, :5] = values.iloc[:, :5].sub(2 * trait, axis=0)
        values.round(4).to_csv(folder / "features.csv")

    def _config(self) -> dict[str, Any]:
        table, network = {"path": "features.csv", "patient": "Patient ID"}, _ONE_EPOCH | {"width": 32}
        classifiers = ("gin-topk", "gin-sag", "gcn-topk", "gcn-sag")
        return {
            "cells": {"path": "cells/*.csv", "patient": "patient", "x": "x", "y": "y", "microns_per_pixel": 1},
            "features": table | {"name": "table"},
            "scores": [table | {"name": f"score_{number}", "risk": f"f{number}"} for number in range(self.scores)],
            "models": [
                *({"name": name} for name in ("stage", "clinical", "composition", "contacts", "signature")),
                {"name": "signature", "as": "one-fold", "first_fold_only": True},
                {"name": "lasso-cox", "features": "table"},
                {"name": "nomogram", "scores": ["composition"]},
                {"name": "graph-cox", **network},
                *({"name": name, "fewest_per_class": 3, **network} for name in classifiers),
            ],
        }


@dataclass(frozen=True)
class Tumours(Shape):
    """Each patient has a small slide, a scan of a lesion, and expression."""

    genes: int = 1000

    @property
    def commands(self) -> dict[str, str]:
        files = f"--slides slides --regions regions --scans scans --masks masks --expression {EXPRESSION}"
        return {
            "init": f"{files} --signature {SIGNATURE}",
            "predict": f"radiomic-immunoscore {_NEW_SCANS}",
            "tune": "lasso-cox",
        }

    def _write_files(self, rng: np.random.Generator, folder: Path, trait: pd.Series) -> None:
        write_slides(rng, folder, 1.35 - 0.45 * trait, pd.Series(0.15, trait.index))
        write_lesions(rng, folder, trait)
        write_expression(rng, folder, trait)
        others = pd.DataFrame(rng.normal(8, 1, (self.genes, len(trait))).round(3)).add_prefix("SIMX", axis="index")
        others.to_csv(folder / EXPRESSION, sep="\t", header=False, mode="a")

    def _config(self) -> dict[str, Any]:
        return {
            "slides": {"path": "slides", "regions": "regions"},
            "scans": _SCANS,
            "expression": {"path": EXPRESSION, "signature": SIGNATURE},
            "models": [
                {"name": "lasso-cox", "features": "morphology"},
                {"name": "immunoscore"},
                {"name": "radiomic-immunoscore"},
            ],
        }


@dataclass(frozen=True)
class Chests(Shape):
    @property
    def commands(self) -> dict[str, str]:
        return {"init": "--scans scans --masks masks --lung", "predict": f"lung-sage {_NEW_SCANS}", "tune": "lung-sage"}

    def _write_files(self, rng: np.random.Generator, folder: Path, trait: pd.Series) -> None:
        write_chests(rng, folder, 1 - trait)

    def _config(self) -> dict[str, Any]:
        few = {"fewest_per_class": 3}
        return {
            "scans": _SCANS,
            "lung": {"lobes": "approximate", "encoder": "resnet18"},
            "radiomics": {"resample_mm": 2, "filters": "none"},
            "models": [
                {"name": "classical", "features": "radiomics", **few},
                {"name": "tumor-cnn", "depth": 10, "width": 8, "shrink": 4, **few, **_ONE_EPOCH},
                {"name": "lung-sage", **few, **_ONE_EPOCH},
            ],
        }


SHAPES = {
    "80 patients' cells": Cells(80),
    "5,000 images": Cells(200, images=25, cells=100),
    "5 M cells in a slide": Cells(80, first_image_cells=5_000_000),
    "200 markers": Cells(100, cells=3000, markers=200),
    "5,000 patients": Cells(5000, cells=150, features=500),
    "50 runs": Cells(300, scores=37),
    "70 tumours": Tumours(70),
    "700 tumours": Tumours(700, genes=20_000),
    "50 chests": Chests(50),
    "300 chests": Chests(300),
}
