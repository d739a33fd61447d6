"""A real S3 server and Azure's emulator on this machine, for their tests and the benchmark."""

from __future__ import annotations

import base64
import contextlib
import os
import socket
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from loopback import require_loopback_only

BUCKET = "bucket"
_MAKE_TARGETS = "`make test-remote` or `make bench-remote`"


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def _running(command: list[str], settings: dict[str, str], ready_url: str) -> Iterator[None]:
    require_loopback_only(_MAKE_TARGETS)
    with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while not _answers(ready_url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.1)
            yield
        finally:
            server.kill()


def _answers(url: str) -> bool:
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).close()
    except OSError as error:
        return getattr(error, "code", 500) < 500
    return True


@contextlib.contextmanager
def minio(folder: Path) -> Iterator[dict[str, str]]:
    """Serves one empty bucket. Gives the variables that reach it."""
    host = f"127.0.0.1:{_free_port()}"
    (folder / BUCKET).mkdir(parents=True)
    user = "test-user"
    password = "test-password"
    settings = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    with _running(["minio", "server", str(folder), "--address", host], settings, f"http://{host}/minio/health/cluster"):
        yield {
            "AWS_ENDPOINT_URL": f"http://{host}",
            "AWS_ACCESS_KEY_ID": user,
            "AWS_SECRET_ACCESS_KEY": password,
            "AWS_EC2_METADATA_DISABLED": "true",
        }


@contextlib.contextmanager
def azurite() -> Iterator[dict[str, str]]:
    """Serves an account without containers. Gives the variable that reaches it."""
    port = _free_port()
    key = base64.b64encode(b"test-password").decode()
    endpoint = f"http://127.0.0.1:{port}/account"
    flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    with _running(["azurite-blob", "--blobPort", str(port), *flags], {"AZURITE_ACCOUNTS": f"account:{key}"}, endpoint):
        yield {"AZURE_STORAGE_CONNECTION_STRING": f"AccountName=account;AccountKey={key};BlobEndpoint={endpoint}"}
