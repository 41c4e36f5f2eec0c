"""Where a command's tasks are to run."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from warehouse.errors import StudyError
from warehouse.extras import require_extra

if TYPE_CHECKING:
    from models_ml.execution.cluster import Cluster

chosen_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def using(ray_address: str | None, gpus_per_task: float | None) -> Iterator[None]:
    """Within it, tasks go to this Ray cluster, which is contacted when the first one comes."""
    if ray_address is None:
        if gpus_per_task is not None:
            raise StudyError("--gpus-per-task needs --ray. On this machine, a model's `device` setting decides.")
        yield
        return
    require_extra("ray", "--ray")
    if gpus_per_task is not None and not (gpus_per_task == 0 or 0.01 <= gpus_per_task <= 1):
        raise StudyError("--gpus-per-task is 0, or a share from 0.01 to 1: a task uses one GPU at most.")

    from models_ml.execution.cluster import Cluster

    with closing(Cluster(_existing(ray_address), gpus_per_task)) as cluster:
        token = chosen_cluster.set(cluster)
        try:
            yield
        finally:
            chosen_cluster.reset(token)


def _existing(address: str) -> str:
    """HOST:PORT, or `auto`. Given `local`, also by way of RAY_ADDRESS, Ray would start a cluster."""
    address = address.strip()
    if address.lower() == "auto":
        address = os.environ.get("RAY_ADDRESS") or "auto"
    if address == "auto":
        return address
    if address.startswith("ray://"):
        raise StudyError(
            "--ray takes the head node's HOST:PORT, such as 10.0.0.1:6379, and not Ray Client's address. Run oncomart "
            "on a node. To make this machine one that takes no work: ray start --address HOST:PORT --num-cpus 0"
        )
    found = re.fullmatch(r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):([0-9]{1,5})", address)
    if not (found and 0 < int(found[1]) < 2**16):
        raise StudyError(
            f"--ray takes a running cluster's HOST:PORT, such as 10.0.0.1:6379, or auto, not {address!r}. oncomart "
            "starts no cluster. Without --ray, it uses this machine's cores."
        )
    return address
