"""Reading a package on a static web server, from Python and the command."""

import _thread
import functools
import hashlib
import http.server
import multiprocessing
import pickle
import shutil
import socket
import threading
from pathlib import Path

import duckdb
import polars
import pyarrow as pa
import pytest

import faults
import mvr_data
from support import (
    collection,
    command,
    doubting,
    files_in,
    flip_a_bit,
    hashed_words,
    package_digest,
    raw,
    sentences,
    vectors_in,
    written,
)

SHARD = "toy/base/part-00001.arrow"


@pytest.fixture
def local(web):
    return collection(web.folder / "toy")


@pytest.fixture
def address(web, local):
    return f"{web.url}/toy"


def shards_fetched(web):
    return [path for path in web.requests if "/base/" in path]


def test_eval_inspect_and_an_export_of_judgments_fetch_no_vectors(web, local, address, tmp_path):
    run = tmp_path / "run.trec"
    mvr_data.search(local, output=run)
    assert command("eval", address, run).stdout == command("eval", local, run).stdout
    assert mvr_data.evaluate(address, run) == mvr_data.evaluate(local, run)
    tables = mvr_data.inspect(address)["tables"]
    assert [table["rows"] for table in tables.values()] == [None, None, 3]
    command("inspect", address)
    command("export", address, tmp_path / "qrels.txt", "--to", "qrels")
    package = mvr_data.DatasetPackage.open(address)
    assert "shards" in package._repr_html_() and "base" in repr(package.base_table)
    assert mvr_data.Manifest.load(address).data_name() == "test"
    assert shards_fetched(web) == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["search", "PKG", "-o", "OUT"],
        ["export", "PKG", "OUT", "--to", "npy"],
        ["export", "PKG", "OUT", "--to", "parquet"],
        ["convert", "PKG", "OUT", "--dtype", "float16"],
        ["merge", "OUT", "PKG"],
        ["pack", "PKG", "OUT"],
        ["pull", "PKG", "OUT"],
        ["checksum", "PKG"],
        ["show", "PKG"],
        ["show", "PKG", "d77"],
        ["inspect", "PKG", "--stats"],
        ["validate", "PKG", "--detail", "--against", "PKG", "--json"],
    ],
    ids=" ".join,
)
def test_each_command_gives_what_it_gives_locally(local, address, tmp_path, arguments):
    def result(package, out):
        done = command(*[{"PKG": package, "OUT": out}.get(word, word) for word in arguments])
        if "OUT" not in arguments:
            # A server does not tell the sizes of its files.
            return [line for line in done.stdout.splitlines() if not line.startswith("size ")]
        return files_in(out) if out.is_dir() else out.read_bytes()

    assert result(address, tmp_path / "remote" / "out") == result(local, tmp_path / "local" / "out")


@pytest.mark.parametrize("pack_payloads", [False, True])
def test_a_raw_package_is_embedded_from_its_address(web, tmp_path, pack_payloads):
    source = raw(web.folder / "raw", sentences(60), pack_payloads=pack_payloads)
    mvr_data.index(source)
    remote = mvr_data.embed(f"{web.url}/raw", tmp_path / "a" / "out", hashed_words)
    assert remote.digest == mvr_data.embed(source, tmp_path / "b" / "out", hashed_words).digest


def test_a_server_without_ranges_serves_an_indexed_package(web, local):
    mvr_data.index(local)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=local)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as plain:
        threading.Thread(target=plain.serve_forever, daemon=True).start()
        table = mvr_data.DatasetPackage.open(f"http://127.0.0.1:{plain.server_port}").base_table
        assert {name: table.vectors(name).tolist() for name in vectors_in(local)} == vectors_in(local)
        plain.shutdown()


_inherited = {}


def look_up(name):
    return _inherited["table"].vectors(name).tolist()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_an_opened_address_works_after_a_fork_and_a_pickle(web, local, address, monkeypatch):
    mvr_data.index(local)
    expected = vectors_in(local)
    package = mvr_data.DatasetPackage.open(address)
    monkeypatch.setitem(_inherited, "table", package.base_table)
    assert look_up("d0") == expected["d0"]
    with multiprocessing.get_context("fork").Pool(4) as pool:
        assert pool.map_async(look_up, expected, chunksize=1).get(60) == list(expected.values())

    pickled = pickle.dumps(package.base_table)
    assert pickle.loads(pickled).vectors("d5").tolist() == expected["d5"]
    assert len(mvr_data.DatasetPackage.open(package.root_path()).base_table) == len(expected)
    shutil.rmtree(local)
    collection(local, seed=9)
    mvr_data.cache(clear=True)
    with pytest.raises(ValueError, match="not the pinned"):
        pickle.loads(pickled)


def search_in_a_process(address):
    return mvr_data.search(address).to_pylist()


def test_processes_share_a_cache_that_is_smaller_than_the_package(local, address, cache, monkeypatch):
    monkeypatch.setenv("MVR_DATA_CACHE_BYTES", "20000")
    assert sum(map(len, files_in(local).values())) > 20_000
    with multiprocessing.get_context("fork").Pool(4) as pool:
        runs = pool.map_async(search_in_a_process, [address] * 12).get(60)
    assert runs == [search_in_a_process(local)] * 12
    assert mvr_data.cache().bytes == sum(map(len, files_in(cache).values())) <= 20_000


def test_clearing_the_cache_removes_only_its_own_files(address, cache):
    mvr_data.search(address)
    written(cache / "notes.txt", "mine")
    assert mvr_data.cache().files > 3
    assert "removed" in command("cache", "--clear").stdout
    assert list(files_in(cache)) == ["notes.txt"]


def test_a_changed_byte_is_named_and_never_kept(web, local, address, cache, out):
    flip_a_bit(web.folder / SHARD)
    for arguments in (["search", address, "-o", out], ["pull", address, out], ["checksum", address]):
        assert f"{web.url}/{SHARD}: has other bytes" in command(*arguments, code=1).stderr
    assert not out.exists()
    assert (web.folder / SHARD).read_bytes() not in [*files_in(cache).values(), *files_in(out.parent).values()]


@pytest.mark.parametrize("path", ["../escaped", "/tmp/escaped", "base/../../escaped", "a\\b", "C:/escaped"])
def test_a_listed_path_cannot_leave_the_package(web, local, address, out, path):
    (local / "package.sha256").unlink()
    with (local / "checksums.sha256").open("a") as listing:
        print(f"{hashlib.sha256(b'').hexdigest()}  {path}", file=listing)
    assert "checksums.sha256, line" in command("pull", address, out, code=1).stderr
    assert list(out.parent.iterdir()) == []


@pytest.mark.parametrize("path", ["toy/package.sha256", "toy/checksums.sha256", "toy/manifest.json", SHARD])
@pytest.mark.parametrize("status", [200, 403])
def test_a_reply_without_end_is_an_error_that_names_the_file(web, address, out, path, status):
    def endless(request):
        request.start_reply(status, {})
        while True:
            request.wfile.write(bytes(1 << 16))

    web.special[path] = endless
    limits = {"MVR_DATA_MAX_LIST_BYTES": "1000000", "MVR_DATA_MAX_DOWNLOAD_BYTES": "1000000"}
    assert f"{web.url}/{path}: " in command("pull", address, out, code=2, env=limits, timeout=60).stderr
    assert not out.exists()


def test_a_trickle_is_a_stall(web, address):
    def trickle(request):
        request.start_reply(200, {"Content-Length": 1 << 20})
        while not web.is_stopping.wait(0.02):
            request.wfile.write(b" ")

    web.special["toy/manifest.json"] = trickle
    done = command("inspect", address, code=2, env={"MVR_DATA_TIMEOUT_SECONDS": "0.2"}, timeout=60)
    assert "manifest.json: the transfer stalled" in done.stderr


def test_no_network_a_denial_and_a_missing_package_each_say_so(web, local, address):
    with pytest.raises(FileNotFoundError, match="there is no package here"):
        mvr_data.DatasetPackage.open(f"{web.url}/absent")
    assert "SECRET" not in command("inspect", "htps://user:SECRET@host/toy", code=2).stderr
    web.special["page/package.sha256"] = lambda request: request.reply(200, b"<html>Log in</html>")
    assert "web page" in command("inspect", f"{web.url}/page", code=2).stderr
    web.special["locked/package.sha256"] = lambda request: request.reply(403)
    with pytest.raises(PermissionError, match="denied"):
        mvr_data.DatasetPackage.open(f"{web.url}/locked")

    mvr_data.search(address)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        offline = f"http://127.0.0.1:{closed.getsockname()[1]}/toy"
        with pytest.raises(OSError, match=r"cannot reach http://127\.0\.0\.1"):
            mvr_data.DatasetPackage.open(offline)
        assert mvr_data.search(f"{offline}#sha256={package_digest(local)}") == mvr_data.search(local)


@pytest.mark.parametrize(
    ("read", "error"),
    [(lambda table: table.vectors("d0"), KeyboardInterrupt), (pa.table, pa.ArrowInvalid)],
    ids=["lookup", "stream"],
)
def test_ctrl_c_ends_a_wait_for_the_server(web, address, read, error):
    table = mvr_data.DatasetPackage.open(address).base_table

    def hang(request):
        _thread.interrupt_main()
        web.is_stopping.wait()

    web.special[SHARD] = hang
    with pytest.raises(error):
        read(table)
    assert web.requests.count(SHARD) == 1


def test_a_stream_from_a_server_is_read_on_other_libraries_threads(local, address):
    judgments = mvr_data.DatasetPackage.open(address).ground_truth_table
    assert duckdb.sql("select count(*) from judgments").fetchall() == [(3,)]
    assert len(polars.DataFrame(judgments)) == len(pa.table(judgments)) == 3


@pytest.mark.parametrize("compression", ["none", "zstd"])
def test_a_packed_payload_is_fetched_alone_until_a_scan_wants_its_batch(web, compression):
    texts = {str(number): f"{number} " * 100 for number in range(2000)}
    mvr_data.index(raw(web.folder / "raw", texts, pack_payloads=True, compression=compression))
    table = mvr_data.DatasetPackage.open(f"{web.url}/raw").base_table
    assert table.object("1234").text == texts["1234"]
    pack = "raw/assets/packs/part-00000.arrow"
    if compression == "none":
        assert web.bytes_sent[pack] == len(texts["1234"])
    assert {name: table.object(name).text for name in texts} == texts
    assert web.requests.count(pack) < 12


def test_candidates_fetch_only_the_shards_that_hold_them(web, local, address):
    mvr_data.index(local)
    candidates = {f"q{number}": {"d0": 1, "d119": 1} for number in range(3)}
    assert mvr_data.search(address, candidates=candidates) == mvr_data.search(local, candidates=candidates)
    shards = sorted(f"toy/base/{path.name}" for path in (local / "base").iterdir())
    assert len(shards) > 2
    assert sorted(shards_fetched(web)) == [shards[0], shards[-1]]


def test_show_fetches_no_vectors_for_a_querys_judgments(web, local, address):
    mvr_data.index(local)
    assert "d1  (not fetched)" in command("show", address, "q1").stdout
    assert shards_fetched(web) == []


def test_an_address_is_no_place_to_write_or_to_change(local, address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "push" in command("convert", local, "s3://bucket/out", code=2).stderr
    with pytest.raises(ValueError, match="cannot be an address"):
        mvr_data.DatasetPackage.create_part("s3://bucket/out", "0", mvr_data.Manifest.raw("test"))
    assert not Path("s3:").exists()
    assert "pull" in command("index", address, code=2).stderr
    assert "can only be read" in command("push", local, address, code=2).stderr


@pytest.mark.parametrize("fault", ["kill", "once"])
def test_a_pull_whose_disk_fails_at_any_step_is_absent_or_whole_and_resumes(web, tmp_path, fault):
    source = collection(web.folder / "small", 3)
    arguments = ["pull", f"{web.url}/small", "out"]
    step_count = len(faults.steps(faults.run(tmp_path, arguments)))
    assert step_count > 30
    for step in range(step_count):
        folder = faults.prepared(tmp_path / str(step), "pull")
        faults.run(folder, arguments, fault, step)
        if not (folder / "out").exists():
            finished = [path.relative_to(files) for files in folder.glob("*/files") for path in files.rglob("*.arrow")]
            web.requests.clear()
            mvr_data.pull(arguments[1], folder / "out")
            assert not {f"small/{path}" for path in finished} & set(web.requests), step
            assert [path.name for path in folder.iterdir()] == ["out"]
        assert files_in(folder / "out") == files_in(source), step


def test_checksum_and_validate_ask_the_server_whatever_the_cache_holds(web, local, address):
    pinned = f"{address}#sha256={package_digest(local)}"
    command("checksum", pinned)
    elsewhere = pinned.replace("/toy", "/absent")
    assert len(mvr_data.DatasetPackage.open(elsewhere).base_table.ids()) == 120
    flip_a_bit(web.folder / SHARD)
    for check in ("checksum", "validate"):
        assert "no package here" in command(check, elsewhere, code=2).stderr
        done = command(check, pinned, code=1)
        assert "part-00001.arrow" in done.stdout + done.stderr


def test_the_default_cache_is_private(address, tmp_path, monkeypatch):
    monkeypatch.delenv("MVR_DATA_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    command("show", address)
    assert tmp_path in mvr_data.cache().path.parents
    assert mvr_data.cache().path.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("has_index", [False, True])
def test_a_run_of_row_numbers_is_a_doubt_at_an_address(local, address, has_index):
    if has_index:
        mvr_data.index(local)
    with doubting("objects-missing"):
        mvr_data.evaluate(address, {f"q{query}": {str(row): -row for row in range(50)} for query in range(3)})
