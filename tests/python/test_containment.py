"""Reading stays inside the package, and input past a limit is refused under a cap on memory and time."""

import gzip
import hashlib
import io
import json
import os
import resource
import shutil
import tarfile

import numpy as np
import pyarrow as pa
import pytest
import zstandard

import mvr_data
from support import FROZEN, command, create_raw, embedded, rows, written


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FROZEN / "raw-loose", tmp_path / "copy")


def read_everything(root):
    package = mvr_data.DatasetPackage.open(root)
    return [part.read() for name in package.base_table.ids() for part in package.base_table.components(name)]


@pytest.mark.parametrize(
    "pattern", ["manifest.json", "base", "base/*", "assets", "assets/sha256/a3", "assets/sha256/a3/*"]
)
def test_a_link_to_the_very_same_bytes_is_not_followed(tmp_path, copy, pattern):
    assert b"low tide" in read_everything(copy)
    inside = next(copy.glob(pattern))
    inside.symlink_to(inside.rename(tmp_path / "outside"))
    with pytest.raises(ValueError, match="link-unsafe"):
        read_everything(copy)
    assert "link-unsafe" in [issue.code for issue in mvr_data.validate(copy).issues]


def test_a_link_elsewhere_and_a_pipe_are_never_opened(tmp_path, copy):
    os.mkfifo(tmp_path / "pipe")
    (copy / "notes").symlink_to(tmp_path / "pipe")
    os.mkfifo(copy / "pipe")
    assert "link-ignored" in command("validate", copy, "--detail", timeout=60).stdout


@pytest.mark.parametrize("uri", ["../secret", "{tmp}/secret", "assets/sha256/../../../secret", "file://{tmp}/secret"])
def test_a_uri_that_points_out_is_refused(tmp_path, out, uri):
    for folder in (tmp_path, out.parent):
        written(folder / "secret", "secret")
    row = rows(FROZEN / "raw-loose", "query")[0]
    row["components"][0]["payload_uri"] = uri.format(tmp=tmp_path)
    with create_raw(out, validate=False) as package:
        package.base_table.write_table(pa.Table.from_pylist([row]))
    with pytest.raises(ValueError, match="payload-uri"):
        read_everything(out)


@pytest.mark.parametrize("path", ["../secret", "{tmp}/secret", "C:/secret"])
def test_a_listed_path_that_points_out_is_refused(tmp_path, copy, path):
    written(tmp_path / "secret", "secret")
    (copy / "package.sha256").unlink()
    with (copy / "checksums.sha256").open("a") as listed:
        print(f"{hashlib.sha256(b'secret').hexdigest()}  {path.format(tmp=tmp_path)}", file=listed)
    with pytest.raises(ValueError, match="checksum-invalid"):
        mvr_data.Checksum.verify(copy)


def capped(*arguments, code, env=None):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100 << 20,) * 2)

    done = command(*arguments, code=code, env={"RAYON_NUM_THREADS": "2", **(env or {})}, preexec_fn=cap)
    return done.stdout + done.stderr


def test_a_huge_or_deep_manifest(copy):
    manifest = copy / "manifest.json"
    keys = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(keys | {"description": "x" * (17 << 20)}))
    assert "MVR_DATA_MAX_MANIFEST_BYTES" in capped("validate", copy, code=2)
    capped("inspect", copy, code=0, env={"MVR_DATA_MAX_MANIFEST_BYTES": str(18 << 20)})
    os.truncate(manifest, 1 << 36)
    assert "MVR_DATA_MAX_MANIFEST_BYTES" in capped("validate", copy, code=2)
    manifest.write_text('{"extensions": ' + "[" * 1_000_000)
    assert "manifest-invalid" in capped("validate", copy, code=1)


@pytest.mark.parametrize("start", [b"1\t", b'id,text\n1,"\n', b'{"id": "', b"<doc>\n"])
def test_an_endless_line_or_record(tmp_path, out, start):
    filler = b"x" * 99 + (b"\n" if start.endswith(b"\n") else b"x")
    corpus = written(tmp_path / "corpus.gz", gzip.compress(start) + gzip.compress(filler * 100_000) * 1000)
    assert "MVR_DATA_MAX_LINE_BYTES" in capped("import", "collection", out, "--corpus", corpus, code=2)


def test_a_batch_that_expands_too_far(out):
    embedded(out, {"a": np.ones((1000, 3))}, compression="zstd")
    limit = {"MVR_DATA_MAX_BATCH_BYTES": "11999"}
    assert "MVR_DATA_MAX_BATCH_BYTES" in capped("validate", out, code=2, env=limit)
    capped("validate", out, code=0, env={"MVR_DATA_MAX_BATCH_BYTES": "13000"})
    shard, declared = out / "base/part-00000.arrow", (12000).to_bytes(8, "little")
    shard.write_bytes(shard.read_bytes().replace(declared, (1 << 40).to_bytes(8, "little")))
    assert "MVR_DATA_MAX_BATCH_BYTES" in capped("validate", out, code=1)


def test_an_archive_that_expands_too_far(tmp_path, out):
    member = tarfile.TarInfo("zeros")
    member.size = 5 << 30
    bomb = written(tmp_path / "bomb", zstandard.compress(member.tobuf()) + zstandard.compress(bytes(64 << 20)) * 81)
    assert "MVR_DATA_MAX_UNPACKED_BYTES" in capped("unpack", bomb, out, code=2)
    assert not list(out.parent.iterdir())


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_an_imported_arrow_file_that_expands_too_far(tmp_path, out, new_writer):
    table, file = pa.table({"id": ["a"], "text": ["x" * 12345]}), io.BytesIO()
    with new_writer(file, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer:
        writer.write_table(table)
    content = file.getvalue().replace((12345).to_bytes(8, "little"), (1 << 40).to_bytes(8, "little"))
    assert "MVR_DATA_MAX_BATCH_BYTES" in capped(
        "import", "collection", out, "--corpus", written(tmp_path / "c", content), code=2
    )
