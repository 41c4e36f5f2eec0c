"""What the executor's tests have workers do."""

import os
import signal
import time

from threadpoolctl import threadpool_info

from models_ml.execution.resources import Needs
from models_ml.execution.tasks import Task, run_tasks
from warehouse.errors import StudyError


def act(play, **shared):
    """Does what the driver's hook says."""
    order = play(os.getpid())
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    if order == "hang":
        time.sleep(600)
    if order == "nest":
        inner = []
        run_tasks([Task("", lambda worker: inner.append(worker.call(threads_and_process)), 5)] * 3, Needs())
        return inner
    if order and order.startswith("refuse"):
        raise StudyError(order)
    print("A plugin may print.")
    return shared, threads_and_process()


def threads_and_process():
    return {pool["num_threads"] for pool in threadpool_info()}, os.getpid()


def copy_files(folder, one, several, nothing):
    assert nothing is None
    if one.stat().st_size == 0:
        raise StudyError(f"{one} is empty.")
    (folder / "inner").mkdir()
    (folder / "inner" / one.name).write_bytes(one.read_bytes())
    beside = sorted(path.relative_to(several[0].parent).as_posix() for path in several[0].parent.rglob("*"))
    (folder / "beside.txt").write_text(" ".join(beside))


def gpus_and_threads():
    return os.environ["CUDA_VISIBLE_DEVICES"], threads_and_process()[0]
