import os
import signal
from pathlib import Path

import pytest

from servers.hub import TOKEN, BlobServer, Hub
from servers.web import WebServer


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with Ctrl-C ignored, and several tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the records of verified files out of the user's cache."""
    os.environ["MVR_DATA_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def data():
    if "MVR_DATA_TEST_DATA" not in os.environ:
        pytest.skip("MVR_DATA_TEST_DATA does not name the folder of real data")
    return Path(os.environ["MVR_DATA_TEST_DATA"]).resolve(strict=True)


@pytest.fixture
def out(tmp_path):
    """Where a package is to be published, alone in its folder so that litter shows."""
    (tmp_path / "place").mkdir()
    return tmp_path / "place" / "out"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache of fetched files, and none of this machine's proxies or credentials."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "HF_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home" / "huggingface"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("MVR_DATA_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def web(tmp_path, cache):
    (tmp_path / "site").mkdir()
    with WebServer(tmp_path / "site") as server:
        yield server


@pytest.fixture
def hub(cache, monkeypatch):
    with BlobServer() as blob_server, Hub(blob_server) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield server
        assert not blob_server.has_seen_a_token
