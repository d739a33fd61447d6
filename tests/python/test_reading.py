"""Scans and lookups."""

import gc
import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from mvr_data import DataReader, DatasetPackage, TableRole
from support import FROZEN, create, embedded, random_objects, raw, rows

OBJECTS = random_objects(60)


@pytest.fixture(params=["none", "zstd"])
def root(request, out):
    return embedded(out, OBJECTS, shard_bytes=2000, compression=request.param)


def test_tables_and_scanners_are_pyarrows_own_and_equal_its_reading(root):
    reader = DataReader.open(root)
    scanner = reader.get_batched_scanner(TableRole.base())
    assert type(scanner) is pa.RecordBatchReader
    assert reader.table_info("base").schema == mvr_data.EmbeddedObjectSchema.make(8, pa.float32())
    assert reader.table_info("base").shards == sorted(f"base/{path.name}" for path in root.glob("base/*"))
    table = reader.read_table("base")
    del reader
    assert scanner.read_all() == table == pa.table(DatasetPackage.open(root).base_table)
    assert table.to_pylist() == rows(root, "base")


def test_lookups(root):
    table = DatasetPackage.open(root).base_table
    assert (len(table), table.ids()) == (60, list(OBJECTS))
    assert "d59" in table and "d60" not in table
    wanted = ["d59", "d0", "d59", "d31"]
    assert table.take(wanted).to_pylist() == [{"object_id": name, "vectors": OBJECTS[name].tolist()} for name in wanted]
    with ThreadPoolExecutor(4) as pool:
        assert all(map(np.array_equal, pool.map(table.vectors, OBJECTS), OBJECTS.values()))


def test_a_view_is_read_only_and_outlives_its_package(root):
    view = DatasetPackage.open(root).base_table.vectors("d7")
    gc.collect()
    shutil.rmtree(root)
    with pytest.raises(ValueError, match="read-only"):
        view[0, 0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        view.setflags(write=True)
    np.testing.assert_array_equal(view, OBJECTS["d7"])


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux")
def test_views_and_batches_point_into_the_mapped_shard(out):
    table = DatasetPackage.open(embedded(out, OBJECTS)).base_table
    view, batch = table.vectors("d7"), next(table.make_batched_reader())
    lines = [line for line in Path("/proc/self/maps").read_text().splitlines() if str(out) in line]
    maps = [range(*(int(edge, 16) for edge in line.split()[0].split("-"))) for line in lines]
    for address in (view.ctypes.data, batch["vectors"].values.values.buffers()[1].address):
        assert any(address in mapped for mapped in maps)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_an_opened_package_works_after_a_pickle_and_a_fork(root):
    package = DatasetPackage.open(root)
    assert pickle.loads(pickle.dumps(package)).base_table.ids() == list(OBJECTS)
    assert pickle.loads(pickle.dumps(package.base_table)).ids() == list(OBJECTS)

    def read():
        return package.base_table.vectors("d7").tolist(), mvr_data.Checksum.verify(root)

    expected, context = read(), multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(read()))
    child.start()
    assert results.get(timeout=60) == expected
    child.join()


def test_errors_have_the_stated_types(tmp_path, root):
    table = DatasetPackage.open(root).base_table
    for error, call in [
        (FileNotFoundError, lambda: DataReader.open(tmp_path / "absent")),
        (FileNotFoundError, lambda: DataReader.open(tmp_path)),
        (KeyError, lambda: table.vectors("absent")),
        (KeyError, lambda: table.take(["d0", "absent"])),
        (ValueError, lambda: table.components("d0")),
        (TypeError, lambda: table.qrels()),
        (TypeError, lambda: DataReader.open(7)),
        (ValueError, lambda: DataReader.open(root).read_table("corpus")),
        (ValueError, lambda: mvr_data.EmbeddedObjectSchema.make(0, "float32")),
        (ValueError, lambda: mvr_data.VectorDtypes.parse("bfloat16")),
    ]:
        with pytest.raises(error):
            call()


def test_damage_comes_from_the_read_that_meets_it(root):
    last = sorted(root.glob("base/*"))[-1]
    last.write_bytes(last.read_bytes()[:-20])
    package = DatasetPackage.open(root)
    for scanner in (package.base_table.make_batched_reader(), DataReader.open(root).get_batched_scanner("base")):
        assert next(iter(scanner))["object_id"][0].as_py() == "d0"
        with pytest.raises(ValueError, match=last.name):
            list(scanner)
    with pytest.raises(ValueError, match=last.name):
        mvr_data.Checksum.verify(package)


def test_a_shard_that_vanishes_in_mid_stream_is_an_os_error(root):
    scanners = (
        DatasetPackage.open(root).base_table.make_batched_reader(),
        DataReader.open(root).get_batched_scanner("base"),
    )
    sorted(root.glob("base/*"))[-1].unlink()
    for scanner in scanners:
        with pytest.raises(OSError, match="part-"):
            list(scanner)


def test_a_nul_in_an_error_crosses_the_c_stream(out):
    embedded(out, OBJECTS)
    with pa.ipc.new_file(out / "base/part-00000.arrow", pa.schema({"a\0b": pa.int8()})):
        pass
    with pytest.raises(ValueError, match="schema-mismatch"):
        DataReader.open(out).get_batched_scanner("base").read_all()


@pytest.mark.parametrize("name", ["embedded-plain", "embedded-lz4", "embedded-zstd"])
def test_no_cut_or_altered_shard_crashes(out, name):
    shard = shutil.copytree(FROZEN / name, out) / "base/part-00000.arrow"
    whole = shard.read_bytes()

    def is_refused(content):
        shard.unlink()
        shard.write_bytes(content)
        try:
            DataReader.open(out).get_batched_scanner("base").read_all().validate(full=True)
        except ValueError as error:
            assert shard.name in str(error)
            return True
        return False

    assert all(is_refused(whole[:length]) for length in range(len(whole)))
    altered = [is_refused(whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :]) for at in range(len(whole))]
    assert sum(altered) > len(whole) / 5


def test_qrels_take_the_highest_label_and_need_a_split_if_there_are_several(out):
    with create(out) as package:
        for table in (package.base_table, package.query_table):
            table.append_vectors(["a"], [[[1, 2]]])
        for split, pool, label in [("test", "1", 1), ("test", "2", 3), ("test", "3", 2), ("dev", "1", 0)]:
            package.ground_truth_table.append_judgments({"a": {"a": label}}, split, pool_id=pool)
    assert package.ground_truth_table.qrels("test") == {"a": {"a": 3}}
    for split in (None, "train"):
        with pytest.raises(ValueError, match=r"dev.*test"):
            package.ground_truth_table.qrels(split)


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_packed_texts_with_repeats_are_read_in_any_order(out, compression):
    texts = {str(at): f"text {at if at % 7 else at % 3}" for at in range(400)}
    root = raw(out, texts, pack_payloads=True, compression=compression, shard_bytes=2000)
    table, names = mvr_data.DatasetPackage.open(root).base_table, list(texts)
    for order in (names, names, names[::5], names[::-1]):
        assert [table.object(name).text for name in order] == [texts[name] for name in order]
