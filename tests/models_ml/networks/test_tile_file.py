import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import torch

from benchmarks.simulated_tiles import simulated_tiles
from models_ml.networks import tiles as tiles_module
from models_ml.networks.scaling import Scaling
from models_ml.networks.survival import _moments
from models_ml.networks.tile_file import TileFile
from models_ml.networks.tiles import CPU, Tiles

PARTS = [simulated_tiles(sizes, 3, seed) for seed, sizes in enumerate([[9, 1, 30], [1], [40, 2]])]
WHOLE = Tiles.joined(PARTS)


def assert_same(found, expected):
    index = torch.arange(len(expected)).flip(0)
    assert len(found) == len(expected)
    torch.testing.assert_close(found.batch(index), expected.batch(index), rtol=0, atol=0)
    assert torch.equal(found.read(index).positions_um, expected.read(index).positions_um)


def test_a_file_gives_back_the_tiles_of_parts_of_any_shape():
    stored = TileFile(PARTS)
    assert_same(stored, WHOLE)
    for part, index in zip(PARTS, torch.arange(6).split([3, 1, 2]), strict=True):
        assert_same(stored.select(index), part)


def test_tiles_are_resident_only_if_they_fit(monkeypatch):
    monkeypatch.setattr(tiles_module, "PART_CELLS", 80)
    stored = TileFile(PARTS)
    assert isinstance(stored.resident(CPU), Tiles)
    assert_same(stored.resident(CPU), WHOLE)
    monkeypatch.setattr(tiles_module, "RESIDENT_CPU_BYTES", 1000)
    assert stored.resident(CPU) is stored


def test_what_is_learnt_part_by_part_is_that_of_all_cells(monkeypatch):
    monkeypatch.setattr(tiles_module, "PART_CELLS", 80)
    cells = WHOLE.features[WHOLE.is_cell]
    torch.testing.assert_close(_moments(WHOLE), (cells.mean(0), cells.std(0)))
    gappy = replace(WHOLE, features=WHOLE.features.clone())
    gappy.features[:2] = torch.nan
    scaling, known = Scaling.learn(gappy), cells[10:]
    torch.testing.assert_close((scaling.low, scaling.high, scaling.mean), (known.amin(0), known.amax(0), known.mean(0)))


@pytest.mark.parametrize("protocol", [4, 5])
def test_a_pickle_outlives_the_file_and_its_folder(protocol, tmp_path):
    index, scale = torch.tensor([4, 0]), Scaling.learn(WHOLE).apply
    content = pickle.dumps(TileFile(PARTS, tmp_path).select(index).changed(scale), protocol)
    tmp_path.rmdir()
    assert_same(pickle.loads(content), scale(WHOLE.read(index)))


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_a_killed_process_leaves_no_file(tmp_path):
    script = (
        "import sys; from models_ml.networks.scratch import ScratchFile; "
        "file = ScratchFile(sys.argv[1]); file.append(bytes(99999)); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert any(tmp_path in each.readlink().parents for each in Path(f"/proc/{process.pid}/fd").iterdir())
        process.kill()
    assert not list(tmp_path.iterdir())
