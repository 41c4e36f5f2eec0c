"""All the nuclei of one slide, tile by tile."""

from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from models_ml.extractors.nuclei import MOST_THREADS
from models_ml.extractors.nuclei.area import Area
from models_ml.extractors.nuclei.neighbours import neighbour_distances
from models_ml.extractors.nuclei.segmentation import MICRONS_PER_PIXEL, measure, segment
from models_ml.extractors.nuclei.slide import BLOCK, Slide, View
from models_ml.extractors.nuclei.stains import FEWEST_PIXELS, Stains, is_green_ink, is_stained
from warehouse.config.tissue import NUCLEUS_FEATURES
from warehouse.progress import progress

TILE_BLOCKS = 16
_STAIN_SAMPLES = 100
_COLUMNS = ["x_um", "y_um", *NUCLEUS_FEATURES]


class Scan:
    def __init__(self, slide: Slide, area: Area) -> None:
        self.area = area
        self.view = View(slide, MICRONS_PER_PIXEL)
        self.stains = self._fit_stains()

    def nuclei(self, max_area_um2: float, tile_blocks: int = TILE_BLOCKS) -> pd.DataFrame:
        """A row a nucleus. Those above `max_area_um2` are kept for counting, but are nobody's neighbour."""
        tiles = self.area.squares(tile_blocks * self.view.block_um, margin_pixels=1) if self.stains else []
        if not tiles:
            return pd.DataFrame(columns=_COLUMNS, dtype=float)
        pool = ThreadPoolExecutor(min(joblib.cpu_count(), MOST_THREADS))
        try:
            with threadpool_limits(1):
                started = [pool.submit(self._tile, x * tile_blocks, y * tile_blocks, tile_blocks) for x, y in tiles]
                nuclei = pd.concat([each.result() for each in progress(started, "Tiles")])
        finally:
            pool.shutdown(cancel_futures=True)
        nuclei = nuclei[self.area.contains(*nuclei[["x_um", "y_um"]].to_numpy().T)].reset_index(drop=True)
        real = nuclei[nuclei["area"] <= max_area_um2]
        distances = neighbour_distances(real[["x_um", "y_um"]].to_numpy(), self.area.contains)
        return nuclei.join(distances.set_axis(real.index))[_COLUMNS]

    def window(self, column: int, row: int, blocks: int) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
        """The picture, labels and nuclei of a square of blocks, with a margin of one block, wider than any nucleus."""
        assert self.stains
        rgb = self.view.read(column - 1, row - 1, blocks + 2)
        amounts = self.stains.amounts(rgb)
        # The white beyond the slide's border would give an edge to whatever lies along it.
        rows, columns = (
            slice(max(0, -start), length - start)
            for start, length in (((row - 1) * BLOCK, self.view.height), ((column - 1) * BLOCK, self.view.width))
        )
        labels = np.zeros(rgb.shape[:2], np.int32)
        if labels[rows, columns].size:
            ink = is_green_ink(rgb[rows, columns])
            labels[rows, columns] = segment(amounts[:, rows, columns], ink, self.view.microns_per_pixel)
        nuclei = measure(labels, amounts, self.view.microns_per_pixel)
        nuclei[["x_um", "y_um"]] += np.array([column - 1, row - 1]) * self.view.block_um
        return rgb, labels, nuclei

    def _tile(self, column: int, row: int, blocks: int) -> pd.DataFrame:
        """A nucleus belongs to the tile that holds its centre."""
        nuclei = self.window(column, row, blocks)[2]
        # Rounded, so that two tiles agree on a centre that is exactly on their border.
        places = (nuclei[["x_um", "y_um"]].to_numpy() / self.view.block_um).round(7) - [column, row]
        return nuclei[((places >= 0) & (places < blocks)).all(axis=1)]

    def _fit_stains(self) -> Stains | None:
        """From blocks all over the area. None if it has next to no stain."""
        squares = self.area.squares(self.view.block_um)
        chosen = np.random.default_rng(0).permutation(len(squares))[:_STAIN_SAMPLES]
        blocks = [self.view.read(column, row, 1) for column, row in (squares[index] for index in sorted(chosen))]
        pixels = np.reshape(blocks, (-1, BLOCK, 3)).astype(np.uint8)
        stained = pixels[is_stained(pixels)] if blocks else pixels
        return Stains.fit(stained) if len(stained) >= FEWEST_PIXELS else None
