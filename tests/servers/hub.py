"""A mock of the Hugging Face Hub. The real client passes against it too: see tests/remote/test_hub_client.py."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote, urlsplit

from .base import Server

TOKEN = "hf_SecretTokenOfTheTests"
_LARGEST_PLAIN_FILE = 2000
_PART_BYTES = 50_000
_PAGE_ENTRIES = 4
_REPO = r"(?P<name>[\w.-]+/[\w.-]+)"


def _sha256(content):
    return hashlib.sha256(content).hexdigest()


def _git_id(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _is_large(size, sample):
    return size > _LARGEST_PLAIN_FILE or b"\0" in sample[:512]


class RefusalError(Exception):
    def __init__(self, status, code="", message=""):
        self.status = status
        self.headers = {"X-Error-Code": code, "X-Error-Message": message or code}


@dataclass
class Repository:
    is_private: bool = False
    # Each commit's files, oldest first.
    commits: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def commit(self, files):
        self.commits[hashlib.sha1(repr((len(self.commits), files)).encode()).hexdigest()] = files
        return self.head

    def resolve(self, revision):
        commit = self.head if revision in (None, "main") else revision
        if commit not in self.commits:
            raise RefusalError(404, "RevisionNotFound")
        return commit


class BlobServer(Server):
    """Holds the large files, on another origin than the Hub."""

    def __init__(self):
        super().__init__()
        self.blobs = {}
        self.parts = {}
        self.has_seen_a_token = False

    def store(self, oid, content):
        if _sha256(content) == oid:
            self.blobs[oid] = content
        return 200 if oid in self.blobs else 400

    def answer(self, request):
        self.has_seen_a_token |= "Authorization" in request.headers
        oid, _, part = urlsplit(request.path).path.strip("/").partition("/")
        if request.command != "PUT":
            request.reply_with_file(self.blobs[oid])
        elif part:
            self.parts[_sha256(request.body)] = request.body
            request.reply(200, headers={"ETag": _sha256(request.body)})
        else:
            request.reply(self.store(oid, request.body))


class Hub(Server):
    def __init__(self, blob_server):
        super().__init__()
        self.blob_server = blob_server
        self.repositories = {}
        self._lock = threading.Lock()
        self._routes = [
            ("POST", r"/api/repos/create", self._create),
            ("POST", r"/api/validate-yaml", lambda request: {}),
            ("GET", rf"/api/datasets/{_REPO}(?:/revision/(?P<revision>[^/]+))?", self._describe),
            ("GET", rf"/api/datasets/{_REPO}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)", self._list),
            ("GET", rf"/api/datasets/{_REPO}/commits/(?P<revision>[^/]+)", lambda request, **_: []),
            ("POST", rf"/api/datasets/{_REPO}/paths-info/(?P<revision>[^/]+)", self._describe_paths),
            ("POST", rf"/api/datasets/{_REPO}/preupload/main", self._preupload),
            ("POST", rf"/api/datasets/{_REPO}/commit/main", self._commit),
            ("POST", rf"/datasets/{_REPO}\.git/info/lfs/objects/batch", self._batch),
            ("POST", r"/api/complete_multipart", self._join_parts),
            ("POST", r"/api/verify", self._verify),
            ("GET", rf"/datasets/{_REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", self._resolve),
        ]

    def add(self, name, files, is_private=False):
        """Commits {path: bytes} as a repository's whole content."""
        self.blob_server.blobs.update({_sha256(content): content for content in files.values()})
        return self.repositories.setdefault(name, Repository(is_private)).commit(files)

    def answer(self, request):
        try:
            result = self._route(request)
        except RefusalError as refusal:
            return request.reply(refusal.status, b"{}", refusal.headers)
        if result is not None:
            request.reply(200, json.dumps(result).encode(), {"Content-Type": "application/json"})

    def _route(self, request):
        method = request.command.replace("HEAD", "GET")
        for wanted, pattern, action in self._routes:
            if method == wanted and (found := re.fullmatch(pattern, urlsplit(request.path).path)):
                return action(request, **{key: value and unquote(value) for key, value in found.groupdict().items()})
        raise RefusalError(404)

    def _require_token(self, request):
        given = request.headers.get("Authorization")
        if given != f"Bearer {TOKEN}":
            raise RefusalError(401, message=f"Invalid credentials: {given}")

    def _find(self, request, name):
        repository = self.repositories.get(name)
        is_member = request.headers.get("Authorization") == f"Bearer {TOKEN}"
        if repository is None or (repository.is_private and not is_member):
            raise RefusalError(404 if is_member else 401, "RepoNotFound")
        return repository

    def _create(self, request):
        self._require_token(request)
        wanted = json.loads(request.body)
        name = f"{wanted['organization']}/{wanted['name']}"
        if name in self.repositories:
            raise RefusalError(409)
        is_private = bool(wanted.get("private")) or wanted.get("visibility") == "private"
        self.add(name, {".gitattributes": b"*.arrow filter=lfs diff=lfs merge=lfs -text\n"}, is_private)
        return {"url": f"{self.url}/datasets/{name}"}

    def _describe(self, request, name, revision):
        repository = self._find(request, name)
        commit = repository.resolve(revision)
        siblings = [{"rfilename": path} for path in repository.commits[commit]]
        return {"id": name, "sha": commit, "private": repository.is_private, "siblings": siblings}

    def _entries(self, request, name, revision):
        repository = self._find(request, name)
        entries = {}
        for path, content in sorted(repository.commits[repository.resolve(revision)].items()):
            for slash in re.finditer("/", path):
                entries[path[: slash.start()]] = {"type": "directory", "path": path[: slash.start()], "oid": "0" * 40}
            entries[path] = {"type": "file", "path": path, "size": len(content), "oid": _git_id(content)}
            if _is_large(len(content), content):
                large = {"oid": _sha256(content), "size": len(content), "pointerSize": 130}
                entries[path] |= {"lfs": large, "oid": _git_id(large["oid"].encode())}
        return entries

    def _list(self, request, name, revision, folder):
        url = urlsplit(request.path)
        query = {key: values[0].lower() for key, values in parse_qs(url.query).items()}
        below = ".+" if query.get("recursive") == "true" else "[^/]+"
        pattern = f"{re.escape(folder)}/{below}" if folder else below
        entries = [
            entry for path, entry in self._entries(request, name, revision).items() if re.fullmatch(pattern, path)
        ]
        if not entries:
            raise RefusalError(404, "EntryNotFound")
        start = int(query.get("cursor", 0))
        end = start + _PAGE_ENTRIES
        next_page = f"{self.url}{url.path}?recursive={query.get('recursive')}&cursor={end}"
        headers = {"Link": f'<{next_page}>; rel="next"'} if end < len(entries) else {}
        request.reply(200, json.dumps(entries[start:end]).encode(), headers)

    def _describe_paths(self, request, name, revision):
        entries = self._entries(request, name, revision)
        return [entries[path] for path in parse_qs(request.body.decode())["paths"] if path in entries]

    def _resolve(self, request, name, revision, path):
        repository = self._find(request, name)
        commit = repository.resolve(revision)
        content = repository.commits[commit].get(path)
        headers = {"X-Repo-Commit": commit}
        if content is None:
            request.reply(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        elif _is_large(len(content), content):
            headers |= {"X-Linked-Etag": f'"{_sha256(content)}"', "X-Linked-Size": len(content)}
            request.reply(302, headers=headers | {"Location": f"{self.blob_server.url}/{_sha256(content)}?signed"})
        else:
            request.reply_with_file(content, headers | {"ETag": f'"{_git_id(content)}"'})

    def _preupload(self, request, name):
        self._require_token(request)
        files = []
        for file in json.loads(request.body)["files"]:
            mode = "lfs" if _is_large(file["size"], base64.b64decode(file["sample"])) else "regular"
            files.append({"path": file["path"], "uploadMode": mode, "shouldIgnore": False})
        return {"files": files}

    def _batch(self, request, name):
        self._require_token(request)
        objects = json.loads(request.body)["objects"]
        for item in objects:
            if item["oid"] in self.blob_server.blobs:
                continue
            upload = {"href": f"{self.blob_server.url}/{item['oid']}"}
            if item["size"] > _PART_BYTES:
                numbers = range(1, -(-item["size"] // _PART_BYTES) + 1)
                parts = {f"{number:05}": f"{upload['href']}/{number}" for number in numbers}
                upload = {
                    "href": f"{self.url}/api/complete_multipart",
                    "header": parts | {"chunk_size": str(_PART_BYTES)},
                }
            item["actions"] = {"upload": upload, "verify": {"href": f"{self.url}/api/verify"}}
        return {"transfer": "basic", "objects": objects}

    def _join_parts(self, request):
        wanted = json.loads(request.body)
        content = b"".join(self.blob_server.parts[part["etag"]] for part in wanted["parts"])
        request.reply(self.blob_server.store(wanted["oid"], content), b"{}")

    def _verify(self, request):
        self._require_token(request)
        request.reply(200 if json.loads(request.body)["oid"] in self.blob_server.blobs else 404, b"{}")

    def _commit(self, request, name):
        self._require_token(request)
        repository = self._find(request, name)
        header, *changes = map(json.loads, request.body.splitlines())
        with self._lock:
            if header["value"].get("parentCommit", repository.head) != repository.head:
                raise RefusalError(412)
            files = dict(repository.files)
            for change in changes:
                value = change["value"]
                if change["key"] == "deletedFile":
                    del files[value["path"]]
                elif change["key"] == "lfsFile":
                    files[value["path"]] = self.blob_server.blobs[value["oid"]]
                else:
                    files[value["path"]] = base64.b64decode(value["content"])
                    assert not _is_large(len(files[value["path"]]), files[value["path"]]), "it belongs in LFS"
            commit = repository.commit(files)
        return {"commitOid": commit, "commitUrl": f"{self.url}/datasets/{name}/commit/{commit}"}
