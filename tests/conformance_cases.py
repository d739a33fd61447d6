"""Packages with the verdicts that the format gives them. The faulty ones are frozen packages with one change each."""

import hashlib
import json
import shutil

import pyarrow as pa

from support import FROZEN, files_in, package_digest

SHARD = "base/part-00000.arrow"


def sealed(change):
    """A change after which the checksum files are written again, so that it is the only fault."""

    def change_and_seal(root):
        change(root)
        files = sorted(item for item in files_in(root).items() if item[0] not in ("checksums.sha256", "package.sha256"))
        lines = (f"{hashlib.sha256(content).hexdigest()}  {path}\n" for path, content in files)
        (root / "checksums.sha256").write_text("".join(lines))
        (root / "package.sha256").write_text(f"{package_digest(root)}\n")

    return change_and_seal


def with_rows(shard, edit):
    def change(root):
        table = pa.ipc.open_file(pa.py_buffer((root / shard).read_bytes())).read_all()
        with pa.ipc.new_file(root / shard, table.schema) as writer:
            writer.write_table(pa.Table.from_pylist(edit(table.to_pylist()), table.schema))

    return sealed(change)


def with_first_row(shard, **values):
    return with_rows(shard, lambda rows: [rows[0] | values, *rows[1:]])


def with_manifest(**values):
    def change(root):
        manifest = json.loads((root / "manifest.json").read_bytes())
        (root / "manifest.json").write_text(json.dumps(manifest | values))

    return sealed(change)


def cut(path):
    return lambda root: (root / path).write_bytes((root / path).read_bytes()[:-9])


def first_payload(root):
    return min(path for path in (root / "assets").rglob("*") if path.is_file())


# For each case: the frozen package, the change, and the code of the rule that it breaks.
CASES = {
    "rewritten-by-pyarrow": ("embedded-plain", with_rows(SHARD, lambda rows: rows), None),
    "unknown-key": ("raw-packed", with_manifest(later={"a": 1}), None),
    "changed-shard": ("embedded-plain", cut(SHARD), "checksum-mismatch"),
    "cut-shard": ("embedded-plain", sealed(cut(SHARD)), "shard-corrupt"),
    "later-version": ("embedded-plain", with_manifest(format_version="9.0.0"), "format-unsupported"),
    "repeated-id": ("embedded-plain", with_rows(SHARD, lambda rows: rows + rows[:1]), "id-duplicate"),
    "judged-stranger": (
        "raw-loose",
        with_first_row("ground_truth/part-00000.arrow", object_id="?"),
        "judgment-unknown-object",
    ),
    "lost-payload": ("raw-loose", sealed(lambda root: first_payload(root).unlink()), "payload-missing"),
    **{name: (name, lambda root: None, None) for name in ("embedded-lz4", "embedded-zstd", "raw-loose", "raw-packed")},
}


def write_case(name, root):
    package, change, _ = CASES[name]
    change(shutil.copytree(FROZEN / package, root))
    return root
