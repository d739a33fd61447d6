"""A static file server."""

from collections import Counter
from urllib.parse import unquote

from .base import Server

# The clouds' clients insist on these.
_HEADERS = {"ETag": '"any"', "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}


class WebServer(Server):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.requests = []
        self.bytes_sent = Counter()
        # Functions that answer for a path instead.
        self.special = {}

    def answer(self, request):
        path = unquote(request.path).lstrip("/")
        self.requests.append(path)
        if path in self.special:
            self.special[path](request)
        elif (self.folder / path).is_file():
            content = (self.folder / path).read_bytes()
            request.reply_with_file(content, _HEADERS, lambda length: self.bytes_sent.update({path: length}))
        else:
            request.reply(404)
