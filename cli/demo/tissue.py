"""One simulated tissue core, as HALO would export it."""

import numpy as np
import pyarrow as pa

MICRONS_PER_PIXEL = 0.5
SPACING_UM = 11.0
CELL_TYPES = ("tumour", "cytotoxic", "macrophage", "regulatory", "stromal")

# For each marker: where it stains, and the share of each cell type that is positive.
_PANEL = {
    "DAPI": ("Nucleus", (1, 1, 1, 1, 1)),
    "PanCK": ("Cytoplasm", (0.97, 0.01, 0.01, 0.01, 0.01)),
    "CD8": ("Cytoplasm", (0.005, 0.97, 0.005, 0.005, 0.005)),
    "CD68": ("Cytoplasm", (0.005, 0.005, 0.97, 0.005, 0.005)),
    "FOXP3": ("Nucleus", (0.002, 0.002, 0.002, 0.97, 0.002)),
    "PD-L1": ("Cytoplasm", (0.15, 0.02, 0.3, 0.02, 0.02)),
}
_NUCLEUS_AREA_UM2 = np.array([48.0, 24.0, 34.0, 25.0, 30.0])


def arrange(rng: np.random.Generator, cells: int, infiltration: float) -> tuple[np.ndarray, np.ndarray]:
    """Positions in microns and cell types. `infiltration`, from 0 to 1, moves cytotoxic cells into the
    tumour nests. How many cells there are of each type does not depend on it."""
    side = np.arange(int(np.sqrt(cells / np.pi)) * 2 + 5) * SPACING_UM
    grid = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2)
    grid += rng.normal(0, 0.22 * SPACING_UM, grid.shape)
    positions = grid[np.argsort(np.linalg.norm(grid - side.mean(), axis=1))[:cells]] + 2 * SPACING_UM

    waves = rng.normal(0, 2 * np.pi / 170, (2, 12))
    by_depth = np.argsort(np.cos(positions @ waves + rng.uniform(0, 2 * np.pi, 12)).sum(axis=1))
    tumour, cytotoxic, macrophage, regulatory, _ = (cells * rng.dirichlet([100, 36, 16, 8, 90])).astype(int)
    inside = round(0.9 * infiltration * cytotoxic)
    nests, stroma = (rng.permutation(part) for part in np.split(by_depth, [tumour + inside]))
    types = np.full(cells, CELL_TYPES.index("stromal"))
    types[nests] = np.repeat([0, 1], [tumour, inside])
    immune = np.repeat([1, 2, 3], [cytotoxic - inside, macrophage, regulatory])
    types[stroma[: len(immune)]] = immune
    return positions, types


def halo_export(rng: np.random.Generator, image: str, positions_um: np.ndarray, types: np.ndarray) -> pa.Table:
    cells = len(types)
    nucleus = _NUCLEUS_AREA_UM2[types] * rng.lognormal(rng.normal(0, 0.06), 0.2, cells)
    cytoplasm = nucleus * rng.lognormal(0, 0.25, cells)
    half = np.sqrt((nucleus + cytoplasm) / np.pi)
    columns: dict[str, object] = {
        "Image Location": pa.repeat(f"{image}.simulated.tif", cells),
        "Analysis Region": pa.repeat("Simulated core", cells),
        "Object Id": np.arange(cells),
    }
    for axis, centres in zip("XY", positions_um.T, strict=True):
        columns[f"{axis}Min"] = ((centres - half) / MICRONS_PER_PIXEL).round().astype(int)
        columns[f"{axis}Max"] = ((centres + half) / MICRONS_PER_PIXEL).round().astype(int)
    for marker, (compartment, shares) in _PANEL.items():
        is_positive = (rng.random(cells) < np.array(shares)[types]).astype(int)
        staining = rng.lognormal(0, 0.15)  # Differs between patients, and says nothing of their outcome.
        columns[f"{marker} Positive"] = is_positive
        for part in ("Nucleus", "Cytoplasm"):
            brightness = 1 + is_positive * (9 if part == compartment else 1.5)
            columns[f"{marker} Positive {part}"] = is_positive * (part == compartment)
            columns[f"{marker} {part} Intensity"] = (staining * brightness * rng.lognormal(0, 0.3, cells)).round(5)
    roundness = rng.beta(14, 4, cells)
    morphology = {
        "Cell Area (µm²)": nucleus + cytoplasm,
        "Cytoplasm Area (µm²)": cytoplasm,
        "Nucleus Area (µm²)": nucleus,
        "Nucleus Perimeter (µm)": 2 * np.sqrt(np.pi * nucleus / roundness),
        "Nucleus Roundness": roundness,
    }
    return pa.table(columns | {name: values.round(5) for name, values in morphology.items()})
