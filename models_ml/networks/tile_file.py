"""Tiles on disk, so that memory does not grow with the cohort."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from models_ml.networks.scratch import ScratchFile
from models_ml.networks.tiles import Tiles, TileSource


class TileFile(TileSource):
    """Each tile is one run of bytes without padding: features, positions, edges' ends, edges' weights."""

    def __init__(self, parts: Iterable[Tiles], folder: Path | None = None) -> None:
        self._file = ScratchFile(folder)
        records = []
        for part in parts:
            arrays = [each.contiguous().numpy() for each in _stored(part)]
            self._layout = [(array.shape[2:], array.dtype) for array in arrays]
            counts = torch.stack([part.sizes, (part.edge_weights > 0).sum(1)], dim=1).tolist()
            contents = (b"".join(each.tobytes() for each in _unpadded(arrays, *tile)) for tile in enumerate(counts))
            places = [self._file.append(content) for content in contents]
            records.append(np.column_stack([[(place.start, place.stop) for place in places], counts]))
        self._records = np.concatenate(records)
        """Each tile's start and stop in the file, and its cells and edges."""
        self.sizes = torch.tensor(self._records[:, 2])

    @property
    def folder(self) -> Path | None:
        return self._file.folder

    def read(self, index: Tensor) -> Tiles:
        records = self._records[index.numpy()]
        lengths = (self.cells,) * 2 + (records[:, 3].max(),) * 2
        arrays = [
            np.zeros((len(index), length, *shape), dtype)
            for length, (shape, dtype) in zip(lengths, self._layout, strict=True)
        ]
        with self._file.mapped(records[:, :2].tolist()) as mapped, memoryview(mapped) as content:
            for row, (start, _, *counts) in enumerate(records.tolist()):
                for values in _unpadded(arrays, row, counts):
                    if size := values.nbytes:
                        values.data.cast("B")[:] = content[start : start + size]
                        start += size
        features, positions, ends, weights = map(torch.from_numpy, arrays)
        return Tiles(features, positions, self.sizes[index], ends, weights)


def _stored(tiles: Tiles) -> list[Tensor]:
    return [tiles.features, tiles.positions_um, tiles.edge_ends, tiles.edge_weights]


def _unpadded(arrays: list[np.ndarray], row: int, counts: list[int]) -> list[np.ndarray]:
    cells, edges = counts
    return [array[row, :count] for array, count in zip(arrays, (cells, cells, edges, edges), strict=True)]
