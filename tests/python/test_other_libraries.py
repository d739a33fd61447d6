"""Tables that other libraries make, and ours in their hands."""

import io

import datasets
import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mvr_data
from support import FROZEN, as_lists, create, create_raw, random_objects, rows

OBJECTS = [{"object_id": name, "vectors": vectors} for name, vectors in as_lists(random_objects(40, 3)).items()]


def through_parquet(table):
    file = io.BytesIO()
    pq.write_table(table, file, row_group_size=7)
    return pq.read_table(file)


def through_duckdb(table, start, end):
    return duckdb.from_arrow(table).limit(end - start, start)


def dictionary_encoded(table):
    name = "object_id"
    return table.set_column(table.column_names.index(name), name, table[name].dictionary_encode())


SOURCES = {
    "pyarrow": lambda table, start, end: table[start:end],
    "batch": lambda table, start, end: table.to_batches()[0][start:end],
    "struct": lambda table, start, end: table.to_batches()[0].to_struct_array()[start:end],
    "reordered": lambda table, start, end: table.select(table.column_names[::-1])[start:end],
    "dictionary": lambda table, start, end: dictionary_encoded(table)[start:end],
    "polars": lambda table, start, end: pl.from_arrow(table)[start:end],
    "duckdb": through_duckdb,
    "pandas": lambda table, start, end: table.to_pandas()[start:end],
    "pandas, filtered": lambda table, start, end: table.to_pandas().iloc[list(range(start, end))],
    "parquet": lambda table, start, end: through_parquet(table)[start:end],
    "datasets": lambda table, start, end: datasets.Dataset(table).select(list(range(start, end))),
}
each_source = pytest.mark.parametrize("source", SOURCES)


@each_source
@pytest.mark.parametrize(("start", "end"), [(0, 40), (13, 29), (39, 40)])
def test_vectors_read_back_equal(out, source, start, end):
    with create(out, 3) as package:
        package.base_table.write_table(SOURCES[source](pa.Table.from_pylist(OBJECTS), start, end))
    assert rows(out, "base") == package.base_table.read_table().to_pylist() == OBJECTS[start:end]


@each_source
@pytest.mark.parametrize("role", ["base", "ground_truth"])
@pytest.mark.parametrize("start", [0, 1])
def test_components_and_judgments_read_back_equal(out, source, role, start):
    expected = rows(FROZEN / "raw-loose", role)
    with create_raw(out, validate=False) as package:
        package.table(role).write_table(SOURCES[source](pa.Table.from_pylist(expected), start, len(expected)))
    assert rows(out, role) == expected[start:]


def test_arrays_that_are_sliced_at_every_depth(out):
    values = pa.array(range(100), pa.float32())[4:]
    vectors = pa.FixedSizeListArray.from_arrays(values, 2)[3:]
    lists = pa.LargeListArray.from_arrays(pa.array([1, 2, 4, 7, 8], pa.int64()), vectors)[1:3]
    with create(out) as package:
        package.base_table.write_table(pa.table({"object_id": pa.array(list("xyab"))[2:], "vectors": lists}))
    assert [row["vectors"] for row in rows(out, "base")] == lists.to_pylist()
    assert lists[0].as_py() == [[14, 15], [16, 17]]


def test_what_we_hand_out_survives_pyarrow_writing_it_again(out):
    with create(out, 3) as package:
        package.base_table.write_table(pa.Table.from_pylist(OBJECTS))
    for table, expected in [
        (package.base_table.read_table()[5:9], OBJECTS[5:9]),
        (package.base_table.take(["d8", "d9", "d2"]), [OBJECTS[at] for at in (8, 9, 2)]),
    ]:
        file = io.BytesIO()
        with pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)
        assert pa.ipc.open_file(file).read_all().to_pylist() == through_parquet(table).to_pylist() == expected


def test_polars_and_duckdb_query_a_table():
    base = mvr_data.DatasetPackage.open(FROZEN / "embedded-plain").base_table
    assert pl.DataFrame(base)["vectors"].list.len().to_list() == [1, 2, 3]
    assert duckdb.sql("select object_id from base where len(vectors) = 2").fetchall() == [("é b",)]
