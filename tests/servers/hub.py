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
_LONG_AGO = "2026-01-01T00:00:00.000Z"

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
        self.headers = {"X-Error-Code": code} if code else {}
        # The cause is often only in the body.
        self.body = json.dumps({"error": message or code}).encode()


@dataclass
class PullRequest:
    title: str
    branch: str
    base: str
    status: str


@dataclass
class Repository:
    is_private: bool = False
    # The files of each commit of main, oldest first.
    commits: dict = field(default_factory=dict)
    # The commits of other branches and of pull requests, and the last one of each.
    other_commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)
    pull_requests: dict = field(default_factory=dict)

    @property
    def head(self):
        return next(reversed(self.commits))

    @property
    def files(self):
        return self.commits[self.head]

    def _new_id(self):
        return hashlib.sha1(b"%d %d %d" % (id(self), len(self.commits), len(self.other_commits))).hexdigest()

    def commit(self, files):
        self.commits[self._new_id()] = files
        return self.head

    def commit_to(self, ref, files):
        if ref == "main":
            return self.commit(files)
        self.refs[ref] = commit = self._new_id()
        self.other_commits[commit] = files
        return commit

    def resolve(self, revision):
        commit = self.head if revision in (None, "main") else self.refs.get(revision, revision)
        if commit not in self.commits and commit not in self.other_commits:
            raise RefusalError(404, "RevisionNotFound")
        return commit

    def files_at(self, revision):
        return (self.commits | self.other_commits)[self.resolve(revision)]

    def open_pull_request(self, title, branch, status):
        number = len(self.pull_requests) + 1
        self.pull_requests[number] = PullRequest(title, branch, self.resolve(branch), status)
        self.refs[f"refs/pr/{number}"] = self.resolve(branch)
        return number

    def merge(self, number):
        """Merges file by file, as git does with binary ones."""
        request = self.pull_requests[number]
        if request.status != "open":
            raise RefusalError(400, message=f"The pull request is {request.status}")
        base, ours, theirs = map(self.files_at, (request.base, request.branch, f"refs/pr/{number}"))
        changed = {path for path in base | theirs if base.get(path) != theirs.get(path)}
        if any(ours.get(path) not in (base.get(path), theirs.get(path)) for path in changed):
            raise RefusalError(409, message="The pull request has conflicts")
        merged = {path: (theirs if path in changed else ours).get(path) for path in ours | theirs}
        self.commit_to(request.branch, {path: content for path, content in merged.items() if content is not None})
        request.status = "merged"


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
        self.tokens = {TOKEN}
        self.tokens_seen = set()
        self.page_entries = 4
        # A commit of more files times out. It may be made all the same.
        self.most_files_in_commit = 1000
        self.makes_commits_that_time_out = False
        self.commit_sizes = []
        # The number of further requests for a new repository that are told to try again.
        self.busy_creations = 0
        self.seconds_to_join_parts = 0
        self._lock = threading.Lock()
        self._routes = [
            ("POST", r"/api/repos/create", self._create),
            ("POST", r"/api/validate-yaml", lambda request: {}),
            ("GET", rf"/api/datasets/{_REPO}(?:/revision/(?P<revision>[^/]+))?", self._describe),
            ("GET", rf"/api/datasets/{_REPO}/tree/(?P<revision>[^/]+)/?(?P<folder>.*)", self._list),
            ("GET", rf"/api/datasets/{_REPO}/commits/(?P<revision>[^/]+)", lambda request, **_: []),
            ("POST", rf"/api/datasets/{_REPO}/paths-info/(?P<revision>[^/]+)", self._describe_paths),
            ("POST", rf"/api/datasets/{_REPO}/preupload/[^/]+", self._preupload),
            ("POST", rf"/api/datasets/{_REPO}/commit/(?P<revision>[^/]+)", self._commit),
            ("GET", rf"/api/datasets/{_REPO}/discussions", self._list_pull_requests),
            ("POST", rf"/api/datasets/{_REPO}/discussions", self._open_draft),
            ("GET", rf"/api/datasets/{_REPO}/discussions/(?P<number>\d+)", self._describe_pull_request),
            ("POST", rf"/api/datasets/{_REPO}/discussions/(?P<number>\d+)/status", self._set_status),
            ("POST", rf"/api/datasets/{_REPO}/discussions/(?P<number>\d+)/merge", self._merge),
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
            return request.reply(refusal.status, refusal.body, refusal.headers | {"Content-Type": "application/json"})
        if result is not None:
            request.reply(200, json.dumps(result).encode(), {"Content-Type": "application/json"})

    def _route(self, request):
        # A bad token is refused even for public data.
        if "Authorization" in request.headers:
            self.tokens_seen.add(request.headers["Authorization"].removeprefix("Bearer "))
            self._require_token(request)
        method = request.command.replace("HEAD", "GET")
        for wanted, pattern, action in self._routes:
            if method == wanted and (found := re.fullmatch(pattern, urlsplit(request.path).path)):
                return action(request, **{key: value and unquote(value) for key, value in found.groupdict().items()})
        raise RefusalError(404)

    def _require_token(self, request):
        given = request.headers.get("Authorization")
        if given not in {f"Bearer {token}" for token in self.tokens}:
            raise RefusalError(401, message=f"Invalid credentials: {given}")

    def _find(self, request, name):
        repository = self.repositories.get(name)
        is_member = "Authorization" in request.headers
        if repository is None or (repository.is_private and not is_member):
            raise RefusalError(404 if is_member else 401, "RepoNotFound")
        return repository

    def _create(self, request):
        self._require_token(request)
        wanted = json.loads(request.body)
        name = f"{wanted['organization']}/{wanted['name']}"
        if self.busy_creations:
            self.busy_creations -= 1
            raise RefusalError(409, message="Cannot create repo: another conflicting operation is in progress")
        if name in self.repositories:
            raise RefusalError(409, message="You already created this dataset repo")
        is_private = bool(wanted.get("private")) or wanted.get("visibility") == "private"
        self.add(name, {".gitattributes": b"*.arrow filter=lfs diff=lfs merge=lfs -text\n"}, is_private)
        return {"url": f"{self.url}/datasets/{name}"}

    def _describe(self, request, name, revision):
        repository = self._find(request, name)
        commit = repository.resolve(revision)
        siblings = [{"rfilename": path} for path in repository.files_at(commit)]
        return {"id": name, "sha": commit, "private": repository.is_private, "siblings": siblings}

    def _entries(self, request, name, revision):
        repository = self._find(request, name)
        entries = {}
        for path, content in sorted(repository.files_at(revision).items()):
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
        end = start + self.page_entries
        next_page = f"{self.url}{url.path}?recursive={query.get('recursive')}&cursor={end}"
        headers = {"Link": f'<{next_page}>; rel="next"'} if end < len(entries) else {}
        request.reply(200, json.dumps(entries[start:end]).encode(), headers)

    def _describe_paths(self, request, name, revision):
        entries = self._entries(request, name, revision)
        return [entries[path] for path in parse_qs(request.body.decode())["paths"] if path in entries]

    def _resolve(self, request, name, revision, path):
        repository = self._find(request, name)
        commit = repository.resolve(revision)
        content = repository.files_at(commit).get(path)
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
        if (status := self.blob_server.store(wanted["oid"], content)) != 200:
            raise RefusalError(status)
        request.reply_after_spaces(self.seconds_to_join_parts, b"{}")

    def _verify(self, request):
        self._require_token(request)
        request.reply(200 if json.loads(request.body)["oid"] in self.blob_server.blobs else 404, b"{}")

    def _commit(self, request, name, revision):
        self._require_token(request)
        repository = self._find(request, name)
        header, *changes = map(json.loads, request.body.splitlines())
        self.commit_sizes.append(len(changes))
        times_out = len(changes) > self.most_files_in_commit
        if times_out and not self.makes_commits_that_time_out:
            raise RefusalError(504)
        with self._lock:
            if header["value"].get("parentCommit") not in (None, repository.resolve(revision)):
                raise RefusalError(412)
            files = dict(repository.files_at(revision))
            number = None
            if "create_pr=1" in request.path:
                number = repository.open_pull_request(header["value"]["summary"], revision, "open")
                revision = f"refs/pr/{number}"
            for change in changes:
                value = change["value"]
                if change["key"] == "deletedFile":
                    del files[value["path"]]
                elif change["key"] == "lfsFile":
                    files[value["path"]] = self.blob_server.blobs[value["oid"]]
                else:
                    files[value["path"]] = base64.b64decode(value["content"])
                    assert not _is_large(len(files[value["path"]]), files[value["path"]]), "it belongs in LFS"
            commit = repository.commit_to(revision, files)
        if times_out:
            raise RefusalError(504)
        site = f"{self.url}/datasets/{name}"
        pull_request_url = number and f"{site}/discussions/{number}"
        return {"commitOid": commit, "commitUrl": f"{site}/commit/{commit}", "pullRequestUrl": pull_request_url}

    def _open_draft(self, request, name):
        self._require_token(request)
        wanted = json.loads(request.body)
        assert wanted["pullRequest"] and 3 <= len(wanted["title"]) <= 200
        with self._lock:
            return {"num": self._find(request, name).open_pull_request(wanted["title"], "main", "draft")}

    def _describe_pull_request(self, request, name, number):
        found = self._find(request, name).pull_requests[int(number)]
        return {
            "num": int(number),
            "title": found.title,
            "status": found.status,
            "isPullRequest": True,
            "createdAt": _LONG_AGO,
            "repo": {"name": name, "type": "dataset"},
            "events": [],
            "filesWithConflicts": [],
            "changes": {"base": f"refs/heads/{found.branch}"},
        }

    def _list_pull_requests(self, request, name):
        statuses = ("draft", "open") if "status=open" in request.path else ("draft", "open", "closed", "merged")
        numbers = [at for at, found in self._find(request, name).pull_requests.items() if found.status in statuses]
        listed = [self._describe_pull_request(request, name, number) for number in numbers]
        return {"discussions": listed, "count": len(listed), "start": 0}

    def _set_status(self, request, name, number):
        self._require_token(request)
        found = self._find(request, name).pull_requests[int(number)]
        status = json.loads(request.body)["status"]
        if found.status in (status, "merged"):
            raise RefusalError(400, message=f"The pull request is {found.status}")
        found.status = status
        return {"newStatus": {"id": "0", "type": "status-change", "createdAt": _LONG_AGO, "data": {"status": status}}}

    def _merge(self, request, name, number):
        self._require_token(request)
        with self._lock:
            self._find(request, name).merge(int(number))
        request.reply(200, b"OK")
