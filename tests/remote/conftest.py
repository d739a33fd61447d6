import base64
import hmac
import http.client
import shutil
import uuid
from email.utils import formatdate
from urllib.parse import urlsplit

import pytest

import mvr_data
from cloud_servers import BUCKET, azurite, minio
from loopback import require_loopback_only
from servers.proxy import Proxy


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    require_loopback_only("`make test-remote`")


@pytest.fixture(scope="session")
def s3_server(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as settings:
        yield settings


def create_container(connection_string):
    fields = dict(field.split("=", 1) for field in connection_string.split(";"))
    endpoint = urlsplit(fields["BlobEndpoint"])
    path = f"{endpoint.path}/{BUCKET}"
    headers = {"x-ms-date": formatdate(usegmt=True), "x-ms-version": "2023-11-03"}
    signed_lines = [*(f"{name}:{value}" for name, value in headers.items()), f"/{fields['AccountName']}{path}"]
    signed = "PUT" + "\n" * 12 + "\n".join([*signed_lines, "restype:container"])
    signature = base64.b64encode(hmac.digest(base64.b64decode(fields["AccountKey"]), signed.encode(), "sha256"))
    headers["Authorization"] = f"SharedKey {fields['AccountName']}:{signature.decode()}"
    connection = http.client.HTTPConnection(endpoint.netloc)
    connection.request("PUT", f"{path}?restype=container", headers=headers)
    assert connection.getresponse().status == 201


@pytest.fixture(scope="session")
def azure_server():
    with azurite() as settings:
        create_container(settings["AZURE_STORAGE_CONNECTION_STRING"])
        yield settings


@pytest.fixture
def s3(s3_server, cache, monkeypatch):
    for name, value in s3_server.items():
        monkeypatch.setenv(name, value)
    return s3_server


@pytest.fixture
def azure(azure_server, cache, monkeypatch):
    for name, value in azure_server.items():
        monkeypatch.setenv(name, value)
    return azure_server


class Place:
    """One kind of server, with a new address on it for each call."""

    def __init__(self, kind, server):
        self.kind = kind
        self.server = server

    def new_address(self):
        if self.kind == "web":
            return f"{self.server.url}/{uuid.uuid4()}"
        if self.kind == "hub":
            # Otherwise nothing would be uploaded a second time.
            self.server.blob_server.blobs.clear()
        start = {"s3": f"s3://{BUCKET}", "azure": f"az://{BUCKET}", "hub": "hf://datasets/lab"}[self.kind]
        return f"{start}/{uuid.uuid4()}"

    def publish(self, package):
        address = self.new_address()
        if self.kind == "web":
            shutil.copytree(package, self.server.folder / address.rpartition("/")[2])
        else:
            mvr_data.push(package, address)
        return address


@pytest.fixture(params=["s3", "azure", "hub", "web"])
def place(request):
    return Place(request.param, request.getfixturevalue(request.param))


@pytest.fixture
def proxy(cache, monkeypatch):
    with Proxy() as server:
        monkeypatch.setenv("HTTP_PROXY", server.url)
        yield server
