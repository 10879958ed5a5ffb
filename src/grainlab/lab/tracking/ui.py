"""MLflow's web interface on a results folder."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import Timeout

from grainlab.checks import InputError
from grainlab.lab.session import folder_lock
from grainlab.lab.store import Store
from grainlab.lab.tracking import views
from grainlab.lab.tracking.client import ARTIFACTS, DATABASE, connect, user_uri
from grainlab.lab.tracking.mirror import Mirror

_HOST = "127.0.0.1"
_USUAL_PORT = 5000


def links(root: Path) -> dict[str, dict[str, str]]:
    """Bring MLflow up to date, and give each experiment's paths in the UI, latest first."""
    if not user_uri() and not any((root / name).exists() for name in ("trials.db", DATABASE)):
        raise InputError(f"{root} holds no runs yet; make some with `grainlab run`")
    order: list[str] = []
    if (root / "trials.db").exists():
        # While a sweep holds the lock, it keeps MLflow up to date itself.
        with contextlib.closing(Store(root)) as store:
            order = [sweep.experiment for sweep in reversed(store.sweeps())]
            with contextlib.suppress(Timeout), folder_lock(root).acquire(blocking=False):
                store.interrupt_sweeps()
                Mirror(root).catch_up()
    found = {each.name: each for each in connect(root).search_experiments()}
    names = dict.fromkeys([*order, *(name for name in found if name != "Default")]) or found
    return {name: _paths(found[name]) for name in names if name in found}


def _paths(experiment: Any) -> dict[str, str]:
    path = f"/#/experiments/{experiment.experiment_id}/runs?workflowType=machine_learning"
    return {view: path + query for view, query in views.queries(experiment.tags).items()}


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted is not None else [_USUAL_PORT, 0]:
        with contextlib.suppress(OSError), socket.create_server((_HOST, port)) as probe:
            return probe.getsockname()[1]
    raise InputError(f"port {wanted} is in use; choose another with --port")


@contextlib.contextmanager
def serve(root: Path, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes] | None]]:
    """Yield the UI's address and its server. A user's own tracking server needs none of ours."""
    uri = connect(root).tracking_uri
    if uri.startswith(("http:", "https:")):
        yield uri.rstrip("/"), None
        return
    port = _free_port(port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port)]
    command += ["--workers", "1", "--uvicorn-opts", "--log-level warning"]
    command += ["--artifacts-destination", str((root / ARTIFACTS).resolve())]
    # In the environment, a password in the address stays out of the process list.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    settings["PYTHONWARNINGS"] = "ignore"
    server = subprocess.Popen(
        command, env=os.environ | settings, stdout=sys.stderr, start_new_session=True
    )
    try:
        while not _is_listening(port):
            if server.poll() is not None:
                raise OSError("MLflow's server did not start; its messages are above")
            time.sleep(0.2)
        yield f"http://{_HOST}:{port}", server
    finally:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(server.pid)], check=False)
        else:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
