import os
import signal
import tempfile
import threading
from functools import partial

import numpy as np
import psutil
import pytest

from models_ml.execution import packing, resources, tasks, transfer, using
from models_ml.execution.resources import Needs
from models_ml.execution.tasks import Task, run_tasks
from models_ml.fold_work import needs_of
from models_ml.networks.scratch import ScratchFile
from models_ml.registry import choose
from tests.models_ml.cohorts import noise_cohort
from tests.models_ml.execution import work
from warehouse.errors import StudyError

NETWORK = Needs(uses_torch=True)


def set_cores(monkeypatch, count):
    for module in (resources, tasks):
        monkeypatch.setattr(module, "cores", lambda: count)


@pytest.fixture(autouse=True)
def _two_cores_and_nothing_left_behind(monkeypatch, tmp_path):
    set_cores(monkeypatch, 2)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    before = psutil.Process().children()
    yield
    assert set(psutil.Process().children()) <= set(before)
    assert not list(scratch.iterdir())


@pytest.fixture
def elsewhere(monkeypatch):
    """Runs functions of a worker in another process, by keeping this one busy with a first task until they end."""
    monkeypatch.setattr(tasks, "SHORT_SECONDS", 0.05)

    def run(*drives, first=lambda: None, shared=None):
        def wait(worker):
            while not (lanes := set(threading.enumerate()) - before):
                pass
            for lane in lanes:
                lane.join()
            for lane in set(threading.enumerate()) - before:
                lane.join()
            first()

        before = set(threading.enumerate())
        run_tasks([Task("fold 1", wait), *(Task("fold 2", drive) for drive in drives)], Needs(), shared or {})

    return run


def playing(orders, results, worker):
    results.append(worker.call(work.act, hooks={"play": lambda process: orders.pop(0)}))


def test_short_work_stays_in_this_process_and_gives_its_threads_back():
    results, threads = [], work.threads_and_process()
    run_tasks([Task("", partial(playing, [None] * 5, results))] * 5, Needs(), {"x": 1})
    assert results == [({"x": 1}, ({1}, os.getpid()))] * 5
    assert work.threads_and_process()[0] >= threads[0]


def test_a_killed_worker_is_replaced_and_a_task_within_a_task_stays_where_it_is(elsewhere):
    results = []
    elsewhere(partial(playing, ["die", None], results), partial(playing, ["nest"], results), shared={"x": 1})
    (shared, (threads, process)), nested = results
    assert (shared, threads) == ({"x": 1}, {1})
    assert process != os.getpid()
    assert nested == [({1}, process)] * 3


def test_a_task_that_kills_every_worker_is_named(elsewhere, monkeypatch):
    monkeypatch.setattr(tasks, "ATTEMPTS", 2)
    with pytest.raises(ChildProcessError, match="died 2 times while it worked on fold 2"):
        elsewhere(partial(playing, ["die"] * 2, []))


def test_the_error_is_that_of_the_earliest_task_though_it_comes_last(elsewhere):
    def refuse():
        raise StudyError("the first")

    with pytest.raises(StudyError, match=r"^the first$"):
        elsewhere(partial(playing, ["refuse"], []), first=refuse)


def test_ctrl_c_ends_a_worker_in_the_middle_of_its_task(elsewhere):
    workers = []

    def interrupt(process):
        workers.append(psutil.Process(process))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return "hang"

    with pytest.raises(KeyboardInterrupt):
        elsewhere(lambda worker: worker.call(work.act, hooks={"play": interrupt}))
    assert not workers[0].is_running()


def test_files_travel_both_ways_and_an_error_names_the_users_own_path(elsewhere, tmp_path):
    content = os.urandom(transfer.PIECE_BYTES + 1)
    for name, data in {"big.svs": content, "empty.svs": b"", "a.mrxs": b"a", "a/0.dat": b"0"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)

    def drive(name, worker):
        inputs = {"one": tmp_path / name, "several": [tmp_path / "a.mrxs", tmp_path / "a"], "nothing": None}
        worker.call(work.copy_files, tmp_path / "out", inputs)

    with pytest.raises(StudyError) as refusal:
        elsewhere(partial(drive, "big.svs"), partial(drive, "empty.svs"))
    assert str(refusal.value) == f"{tmp_path / 'empty.svs'} is empty."
    assert (tmp_path / "out" / "inner" / "big.svs").read_bytes() == content
    assert (tmp_path / "out" / "beside.txt").read_text() == "a a.mrxs a/0.dat"


def test_large_arrays_and_files_are_measured_and_travel_apart_from_the_pickle(tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "_APART_BYTES", 1000)
    (file := ScratchFile()).append(b"x" * 3000)
    value = {"small": np.arange(10.0), "large": np.arange(1000.0), "file": file}
    assert packing.packed_bytes(value) == 80 + 8000 + 3000
    packing.pack(value, tmp_path)
    assert (tmp_path / "value.pickle").stat().st_size < 1000
    copy = packing.unpack(tmp_path)
    copy["large"] += 1
    assert (copy["small"].sum(), copy["large"][-1], copy["file"].mapped()[:]) == (45, 1000, b"x" * 3000)


@pytest.mark.parametrize(
    ("cores", "needs", "expected"),
    [
        (2, NETWORK, [2, 1, 1, 1, 1]),
        (16, NETWORK, [16, 4, 4, 4, 4]),
        (6, NETWORK, [6, 6, 2, 2, 2]),
        (16, NETWORK, [16]),
        (16, Needs(), [1, 1, 1]),
        (16, Needs(2**30, uses_torch=True), [16] * 5),
    ],
)
def test_tasks_share_out_all_the_cores_unless_the_cohort_is_too_large_to_copy(monkeypatch, cores, needs, expected):
    set_cores(monkeypatch, cores)
    assert Needs(needs.data_bytes, needs.uses_torch).threads(len(expected)) == expected


def test_a_model_that_can_use_this_machines_gpu_runs_one_task_at_a_time(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    data = noise_cohort(has_cells=False)
    for device, processes in (("auto", 1), ("cpu", 2)):
        choice = choose("nomogram", {"scores": [{"name": "gin-topk", "device": device}]})
        assert needs_of(choice, data).most_processes == processes


@pytest.mark.parametrize(
    ("address", "gpus", "message"),
    [
        *((address, None, "starts no cluster") for address in ("local", "", "auto", "head", "head:99999")),
        ("ray://head:10001", None, "not Ray Client's"),
        ("head:6379", 1.5, "one GPU at most"),
        (None, 1, "needs --ray"),
    ],
)
def test_an_address_on_which_ray_would_start_a_cluster_is_refused(monkeypatch, address, gpus, message):
    monkeypatch.setattr("warehouse.extras.find_spec", bool)
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with pytest.raises(StudyError, match=message), using(address, gpus):
        pass
