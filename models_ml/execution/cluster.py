"""Workers on a Ray cluster that is running already. Each is an actor, which holds its CPUs and GPU until it ends."""

import logging
import os
import socket
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from models_ml.execution.resources import Needs
from models_ml.execution.workers import WorkerLost
from warehouse.storage import digest

_CONNECT_SECONDS = 5
# Left alone, Ray reports usage, and starts a cluster on any call that comes after the connection has closed.
_ALWAYS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_AUTO_CONNECT": "0"}
# It would try for minutes to reach what is not a cluster.
_DEFAULTS = {
    "RAY_NUM_REDIS_GET_RETRIES": "1",
    "RAY_py_gcs_connect_timeout_s": str(_CONNECT_SECONDS),
    "RAY_gcs_server_request_timeout_seconds": "10",
}


@cache
def code_version() -> str:
    """Of all the code that a task can run. A version number would stay the same through an edit."""
    root = Path(__file__).parents[2]
    files = [path for package in ("models_ml", "warehouse") for path in (root / package).rglob("*.py")]
    return digest({path.relative_to(root).as_posix(): path.read_text(encoding="utf-8") for path in files})


class Cluster:
    def __init__(self, address: str, gpus_per_task: float | None) -> None:
        self._address, self._gpus_per_task = address, gpus_per_task
        self._is_connected = False

    def close(self) -> None:
        if self._is_connected:
            import ray

            ray.shutdown()

    def share(self, threads: int, needs: Needs) -> tuple[dict[str, float], int]:
        """What to request for a task, and for how many such the cluster has room."""
        nodes = [node["Resources"] for node in self._connect().nodes() if node["Alive"]]
        nodes = [node for node in nodes if node.get("CPU", 0) >= 1]
        if not nodes:
            raise ConnectionError(f"The Ray cluster at {self._address} has no node with a CPU for tasks")
        with_gpu = [node for node in nodes if node.get("GPU")]
        gpus = (float(bool(with_gpu)) if self._gpus_per_task is None else self._gpus_per_task) * needs.can_use_gpu
        if gpus and not with_gpu:
            raise ConnectionError(f"--gpus-per-task asks for a GPU, but the Ray cluster at {self._address} has none")
        if gpus:  # The GPU does the work, so a want of CPUs must not leave one idle.
            room = [int(node["GPU"]) * int(1 / gpus) for node in with_gpu]
            cpus = min(threads, *(node["CPU"] // count for node, count in zip(with_gpu, room, strict=True)))
            return {"num_cpus": cpus, "num_gpus": gpus}, sum(room)
        cpus = min(threads, max(node["CPU"] for node in nodes))
        return {"num_cpus": cpus, "num_gpus": 0}, sum(int(node["CPU"] // cpus) for node in nodes)

    def _connect(self) -> Any:
        if self._is_connected:
            import ray

            return ray
        if self._address != "auto":
            place = urlsplit(f"//{self._address}")
            try:
                socket.create_connection((place.hostname, place.port or 0), _CONNECT_SECONDS).close()
            except OSError as error:
                raise ConnectionError(
                    f"No Ray cluster answers at {self._address} ({error.strerror or error})"
                ) from None
        os.environ.update(_DEFAULTS | os.environ | _ALWAYS)
        import ray

        if ray.is_initialized():
            raise ConnectionError("This process is connected to Ray already: call ray.shutdown() first")
        try:
            ray.init(self._address, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
            ray.shutdown()
            raise ConnectionError(self._why_not(error.__cause__ or error)) from None
        self._is_connected = True
        return ray

    def _why_not(self, error: BaseException) -> str:
        reason = str(error)
        if type(error).__name__ == "AuthenticationError":  # Older versions of Ray have no such class.
            return (
                f"The Ray cluster at {self._address} needs its token, in ~/.ray/auth_token or RAY_AUTH_TOKEN. For a "
                "cluster that has none, set RAY_AUTH_MODE=disabled"
            )
        if "No node info found" in reason:
            return (
                f"This machine is not a node of the Ray cluster at {self._address}. To make it one that takes no "
                f"work, run `ray start --address {self._address} --num-cpus 0`"
            )
        if "Could not find any running Ray" in reason:
            return "--ray auto finds no Ray cluster running on this machine"
        if "Failed to connect to GCS" in reason:
            return f"No Ray cluster answers at {self._address}. Name the head node's own port, which is 6379 by default"
        return f"The Ray cluster at {self._address} cannot be joined: {' '.join(reason.split()).rstrip('.')}"


@cache
def _actor_class() -> Any:
    import ray

    class OncomartWorker:
        """Defined in a function, so that Ray sends its code: it must run even where oncomart is not installed."""

        def start(self, version: str, has_gpu: bool) -> str | None:
            """What is wrong with this node, if anything."""
            node = socket.gethostname()
            if not has_gpu:  # Or `device: auto` would take one that is reserved for another task.
                os.environ["CUDA_VISIBLE_DEVICES"] = ""
            try:
                from models_ml.execution import cluster, session
            except ImportError as error:
                return f"The Ray node {node} cannot load oncomart ({error})"
            if cluster.code_version() != version:
                return f"The Ray node {node} has another version of oncomart"
            self.session = session.Session()
            return None

        def exchange(self, message: bytes) -> bytes:
            return self.session.exchange(message)

        def close(self) -> None:
            self.session.close()

    return ray.remote(OncomartWorker)


class Actor:
    """A channel to a worker that Ray starts once it has room for it."""

    def __init__(self, request: dict[str, float]) -> None:
        self._actor = _actor_class().options(**request).remote()
        self._starting = self._actor.start.remote(code_version(), bool(request["num_gpus"]))
        self._unsent = b""
        self._answer: Any = None
        self._closing = threading.Lock()

    def exchange(self, message: bytes) -> bytes:
        import ray

        self._unsent = message or self._unsent
        try:
            if self._starting:
                if fault := ray.get(self._starting, timeout=0.25):
                    raise ConnectionError(f"{fault}. Every node needs the same one as this machine")
                self._starting = None
            if self._answer is None:
                self._answer, self._unsent = self._actor.exchange.remote(self._unsent), b""
            reply, self._answer = ray.get(self._answer, timeout=1), None
        except ray.exceptions.GetTimeoutError:
            return b""
        except ray.exceptions.RayTaskError as error:
            raise error.cause from None
        except ray.exceptions.RayError:
            raise WorkerLost from None
        return bytes(reply)

    def close(self) -> None:
        import ray

        with self._closing:
            if not self._starting:
                with suppress(ray.exceptions.RayError):
                    ray.get(self._actor.close.remote(), timeout=_CONNECT_SECONDS)
            ray.kill(self._actor)
