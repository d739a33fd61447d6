"""A proxy for HTTP_PROXY that records each request, and fails those that it is told to."""

import http.client
import threading
from typing import NamedTuple
from urllib.parse import urlsplit

from .base import Server

FAULTS = ("cut", "stall", "corrupt", "429", "503")
_OF_ONE_CONNECTION = {"connection", "proxy-connection", "keep-alive", "transfer-encoding", "content-length"}


class Exchange(NamedTuple):
    method: str
    path: str
    status: int
    bytes_up: int
    bytes_down: int


def _passed_on(headers):
    return {name: value for name, value in headers if name.lower() not in _OF_ONE_CONNECTION}


def _corrupted(content):
    changed = bytearray(content)
    changed[len(changed) // 2] ^= 1
    return bytes(changed)


class Proxy(Server):
    def __init__(self):
        super().__init__()
        self.exchanges = []
        self.fault = None
        self.faults_made = 0
        # Called when the server has answered, and before the client hears of it.
        self.on_exchange = lambda: None
        self._has_failed = set()
        self._lock = threading.Lock()

    def fail_each_request_once(self, fault):
        self.fault = fault
        self.faults_made = 0
        self._has_failed.clear()

    def _fault_for(self, request, url):
        # Only files have a checksum. TLS is what protects a listing or a commit.
        is_file = request.command in ("GET", "PUT") and "/api/" not in url.path and "list" not in url.query
        if self.fault == "corrupt" and not is_file:
            return None
        with self._lock:
            key = (request.command, url.path, url.query if "part" in url.query.lower() else "")
            if self.fault is None or key in self._has_failed:
                return None
            self._has_failed.add(key)
            self.faults_made += 1
            return self.fault

    def answer(self, request):
        url = urlsplit(request.path)
        assert url.hostname == "127.0.0.1", "the tests reach only loopback"
        fault = self._fault_for(request, url)
        if fault in ("429", "503"):
            return request.reply(int(fault), headers={"Retry-After": "0"})

        sent = _corrupted(request.body) if fault == "corrupt" and request.body else request.body
        connection = http.client.HTTPConnection(url.netloc)
        target = url._replace(scheme="", netloc="").geturl()
        connection.request(request.command, target, sent or None, _passed_on(request.headers.items()))
        response = connection.getresponse()
        content = response.read()
        connection.close()
        self.exchanges.append(Exchange(request.command, url.path, response.status, len(sent), len(content)))
        self.on_exchange()

        length = response.getheader("Content-Length", 0) if request.command == "HEAD" else len(content)
        headers = _passed_on(response.getheaders()) | {"Content-Length": length}
        if fault not in ("cut", "stall"):
            is_changed = fault == "corrupt" and request.command == "GET" and response.status < 300 and content
            return request.reply(response.status, _corrupted(content) if is_changed else content, headers)
        # The server has done the work. The client gets half a file, or no answer at all.
        if request.command == "GET" and response.status < 300:
            request.start_reply(response.status, headers)
            request.wfile.write(content[: len(content) // 2])
        if fault == "stall":
            self.is_stopping.wait(10)
        request.close_connection = True
