"""What the test servers share."""

import gzip
import re
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    """Hands each request to its server's `answer`, with the body read."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        time.sleep(self.server.latency)
        self.server.answer(self)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request

    def log_message(self, *_):
        pass

    def start_reply(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def reply(self, status, body=b"", headers=None):
        self.start_reply(status, {"Content-Length": len(body), **(headers or {})})
        if self.command != "HEAD":
            self.wfile.write(body)

    def reply_after_spaces(self, seconds, body):
        """Keeps the connection busy first, as S3 does while it joins an upload's parts."""
        spaces = int(seconds / 0.05)
        self.start_reply(200, {"Content-Length": spaces + len(body)})
        for _ in range(spaces):
            self.wfile.write(b" ")
            time.sleep(0.05)
        self.wfile.write(body)

    def reply_with_file(self, content, headers=None, count=lambda length: None):
        """Sends the range that was asked for. `count` gets its length first, since the client may not wait for it."""
        headers = headers or {}
        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if not wanted:
            count(len(content))
            # A request that names no encoding accepts any.
            if "Accept-Encoding" not in self.headers:
                content, headers = gzip.compress(content), headers | {"Content-Encoding": "gzip"}
            self.reply(200, content, headers)
            return
        start = int(wanted[1])
        part = content[start : int(wanted[2] or len(content)) + 1]
        count(len(part))
        self.reply(206, part, headers | {"Content-Range": f"bytes {start}-{start + len(part) - 1}/{len(content)}"})


class Server(ThreadingHTTPServer):
    """It runs within a `with` block."""

    request_queue_size = 128
    # The seconds for which each request waits.
    latency = 0

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.is_stopping = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.is_stopping.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        # Clients hang up, and are killed, on purpose.
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, client_address)
