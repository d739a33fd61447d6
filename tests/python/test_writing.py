"""The staged writer, with Arrow input."""

import gc

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from support import create, create_raw, labels_in, package_digest, rows, vectors_in, written

SCHEMA = mvr_data.EmbeddedObjectSchema.make(2, pa.float32())


def batch(*ids, vectors=((1, 2),)):
    return pa.RecordBatch.from_pylist([{"object_id": name, "vectors": vectors} for name in ids], SCHEMA)


def test_the_root_appears_only_at_finish_with_the_specified_digest(out):
    package = create(out)
    package.base_table.write_table(batch("a"))
    assert not out.exists()
    package.finish()
    package.finish()
    assert (out / "package.sha256").read_text() == package_digest(out) + "\n"
    assert mvr_data.Checksum.verify(out) == mvr_data.Checksum.compute(package) == package_digest(out)
    assert list(out.parent.iterdir()) == [out]


def test_each_appender_and_each_table_is_one_shard(out):
    with create(out, shard_bytes=1) as package:
        first, second = package.base_table.make_batched_writer(), package.base_table.make_batched_writer()
        second.append_batch(batch("c"))
        first.append_batch(batch("a"))
        first.append_batch(batch("b"))
        package.base_table.write_table(pa.Table.from_batches([batch("d"), batch("e")]))
    assert list(vectors_in(out)) == list("abcde")
    assert len(list(out.glob("base/*"))) == 3
    with pytest.raises(ValueError, match="published"):
        first.append_batch(batch("f"))


def loose(ids=("b",), vectors=(((1.0, 2.0),),), **more):
    return pa.table({"object_id": pa.array(ids), "vectors": pa.array(vectors), **more})


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (batch("b", "a"), "id-duplicate"),
        (batch("b", "b"), "id-duplicate"),
        (batch("b", ""), "id-empty"),
        (batch("b", vectors=[]), "vectors-empty"),
        (batch("b", vectors=[[1, np.nan]]), "vectors-not-finite"),
        (loose(ids=pa.array([None], pa.string())), "null"),
        (loose(vectors=[[[1.0, None]]]), "null"),
        (loose(vectors=[[[1.0, 2.0, 3.0]]]), "dimension 3, but the package's have 2"),
        (loose(vectors=[[[1.0, 1e300]]]), "float32"),
        (loose(vectors=[[1.0, 2.0]]), "one vector for each object"),
        (loose(ids=[1.5]), "text or integers"),
        (loose(title=["x"]), "title"),
        (loose().drop_columns("vectors"), "vectors"),
        (loose(title=["x"]).slice(0, 0), "title"),
    ],
)
def test_a_refused_batch_writes_nothing_and_the_writer_goes_on(out, table, cause):
    with create(out) as package, package.base_table.make_batched_writer() as appender:
        appender.append_batch(batch("a"))
        for write in (appender.append_batch, package.base_table.write_table):
            with pytest.raises(ValueError, match=cause):
                write(table)
        appender.append_batch(batch("b"))
    assert list(vectors_in(out)) == ["a", "b"]
    assert mvr_data.validate(out, detail=True).valid


def test_integers_are_narrowed_only_when_they_fit_and_floats_never(out):
    with create(out, dtype="int8") as package:
        for vectors in ([[[1, 128]]], [[[1.0, 2.0]]]):
            with pytest.raises(ValueError, match="int8"):
                package.base_table.write_table(loose(vectors=vectors))
        package.base_table.write_table(loose(ids=[7], vectors=[[[-128, 127]]]))
    assert vectors_in(out) == {"7": [[-128, 127]]}


def test_a_failed_rule_between_tables_keeps_the_staged_data(out):
    package = create(out)
    package.base_table.write_table(batch("a"))
    package.ground_truth_table.append_judgments({"q": {"a": 2}}, split_type="dev", pool_id="p")
    with pytest.raises(ValueError, match="judgment-unknown-query"):
        package.finish()
    package.query_table.write_table(batch("q"))
    package.finish()
    assert labels_in(out) == [("q", "a", 2)]
    assert list(rows(out, "ground_truth")[0].values())[3:] == ["dev", "unspecified", "p"]


def test_validate_false_skips_the_rules_but_not_the_schema(out):
    with create(out, validate=False) as package:
        package.base_table.write_table(batch("a", "a"))
        package.ground_truth_table.append_judgments({"absent": {"a": -1}})
        with pytest.raises(ValueError, match="schema-mismatch"):
            package.base_table.write_table(loose(title=["x"]))
    errors = {issue.code for issue in mvr_data.validate(out).issues if issue.severity == "error"}
    assert errors == {"id-duplicate", "judgment-unknown-query", "relevance-negative"}


def test_dropping_or_raising_leaves_nothing(out):
    package = create(out)
    appender = package.base_table.make_batched_writer()
    appender.append_batch(batch("a"))
    del package, appender
    gc.collect()
    with pytest.raises(ZeroDivisionError), create(out) as package:
        package.base_table.write_table(batch("a"))
        raise ZeroDivisionError
    assert not list(out.parent.iterdir())


def test_what_is_at_the_root_is_never_replaced(out):
    package = create(out)
    out.mkdir()
    for attempt in (package.finish, lambda: create(out)):
        with pytest.raises(FileExistsError):
            attempt()
    out.rmdir()
    package.finish()
    assert mvr_data.validate(out, detail=True).valid


@pytest.mark.parametrize("as_reader", [False, True])
def test_a_generators_exception_comes_back_as_itself_and_writes_nothing(out, as_reader):
    mine = LookupError("mine")

    def batches():
        yield batch("a")
        raise mine

    with create(out) as package:
        with pytest.raises(LookupError) as caught:
            package.base_table.write_table(
                pa.RecordBatchReader.from_batches(SCHEMA, batches()) if as_reader else batches()
            )
        package.base_table.write_table(batch("a"))
    assert caught.value is mine
    assert list(vectors_in(out)) == ["a"]


def test_a_reader_whose_batches_belie_its_schema_is_refused(out):
    half = mvr_data.EmbeddedObjectSchema.make(2, pa.float16())
    with create(out) as package, pytest.raises(ValueError, match="halffloat"):
        package.base_table.write_table(pa.RecordBatchReader.from_batches(SCHEMA, [batch("a").cast(half)]))


def test_arrays_that_break_arrows_own_rules_are_refused(out):
    def strings(offsets, data):
        return pa.Array.from_buffers(pa.string(), 2, [None, pa.py_buffer(np.int32(offsets)), pa.py_buffer(data)])

    with create(out) as package:
        for ids in (strings([0, 1, 2], b"\xff\xfe"), strings([0, 1 << 30, 2], b"ab")):
            with pytest.raises(ValueError, match=r"UTF|[Oo]ffset"):
                package.base_table.write_table(pa.record_batch([ids, batch("a", "b")[1]], schema=SCHEMA))


@pytest.mark.parametrize("pack_payloads", [False, True])
def test_payloads_are_stored_once_and_read_back(tmp_path, out, pack_payloads):
    picture = written(tmp_path / "dot.gif", b"GIF89a\x01\x00\x01\x00\x00\x00\x00;")
    with create_raw(out, pack_payloads=pack_payloads) as package:
        uri = package.add_payload(picture)
        assert package.add_payload(picture.read_bytes()) == uri
        package.base_table.append_object("a", {"title": "T", "text": "", "picture": picture})
        with pytest.raises(ValueError, match="components-empty"):
            package.base_table.append_object("b", {})
    found = [
        (part.component_id, part.modality, part.media_type, part.read()) for part in package.base_table.components("a")
    ]
    assert found == [
        ("title", "text", "text/plain", b"T"),
        ("text", "text", "text/plain", b""),
        ("picture", "image", "image/gif", picture.read_bytes()),
    ]
    assert package.read_payload(uri) == picture.read_bytes()
    assert len(rows(out, "assets/packs") if pack_payloads else list(out.glob("assets/sha256/*/*"))) == 3


@pytest.mark.parametrize("label", [0.5, 40000, np.nan, -1])
def test_a_label_is_never_truncated_or_wrapped(out, label):
    with create(out) as package, pytest.raises(ValueError, match=r"whole number|relevance-negative"):
        package.ground_truth_table.append_judgments({"q": {"a": label}})


def test_shards_hashed_in_lanes_while_others_are_written_have_hashlibs_digest(out, monkeypatch):
    monkeypatch.setenv("MVR_DATA_SHA_LANES", "1")
    with create(out, 256) as package:
        for number in range(27):
            with package.base_table.make_batched_writer() as appender:
                values = pa.FixedSizeListArray.from_arrays(np.full((1100 + 90 * number) * 256, number + 1, "f4"), 256)
                vectors = pa.ListArray.from_arrays([0, len(values)], values)
                appender.append_batch(pa.record_batch({"object_id": [number], "vectors": vectors}))
    assert (out / "package.sha256").read_text() == package_digest(out) + "\n"
