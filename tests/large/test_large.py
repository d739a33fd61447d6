"""Sizes at which 32-bit offsets, memory or the number of files would give out."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import mvr_data
from harness import unmapped_megabytes
from support import command, create, written

PAGES, VECTORS, DIMENSION = 16_400, 1030, 128


def page(number):
    vectors = np.zeros((VECTORS, DIMENSION), np.int8)
    vectors[:, 0], vectors[-1, 1:3] = 1, divmod(number, 128) if number < 16_384 else (127, -(number - 16_383))
    return vectors


@pytest.mark.parametrize("one_batch", [False, True])
def test_a_table_past_two_gibibytes_and_two_to_the_31_values(out, one_batch):
    ids, values = [f"p{number}" for number in range(PAGES)], np.concatenate([page(number) for number in range(PAGES)])
    assert values.size > 2**31
    with create(out, DIMENSION, "int8") as package:
        if one_batch:
            flat = pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), DIMENSION)
            vectors = pa.LargeListArray.from_arrays(pa.array(np.arange(PAGES + 1) * VECTORS), flat)
            package.base_table.write_table(pa.table({"object_id": ids, "vectors": vectors}))
        else:
            package.base_table.append_vectors(ids, values, [VECTORS] * PAGES)
    assert mvr_data.validate(out, detail=True).valid
    table = mvr_data.DatasetPackage.open(out).base_table
    assert all(np.array_equal(table.vectors(name), page(number)) for number, name in enumerate(ids))
    for whole in (table.read_table(), table.take(ids)):
        whole.validate(full=True)
        assert whole["object_id"].to_pylist() == ids
        assert whole["vectors"][-1].as_py() == page(PAGES - 1).tolist()
    query = np.zeros((1, DIMENSION), np.int8)
    query[0, 2] = -1
    assert mvr_data.search(out, 1, [query]).to_pylist()[0]["object_id"] == ids[-1]


def peak_megabytes(program, *arguments):
    """The most memory, apart from mapped files, that a Python program holds."""
    process, peak = subprocess.Popen([sys.executable, "-c", program, *map(str, arguments)]), 0
    while True:
        peak = max(peak, unmapped_megabytes(process.pid))
        try:
            assert process.wait(0.01) == 0
            return peak
        except subprocess.TimeoutExpired:
            pass


def passages(path, count):
    return written(path, "".join(f"{number}\tpassage {number} {'of some length ' * 22}\n" for number in range(count)))


def test_a_million_passages_pack_into_few_files_in_little_memory(tmp_path, out):
    program = "import sys, mvr_data; mvr_data.import_collection(*sys.argv[1:], pack_payloads=True)"
    assert peak_megabytes(program, out, passages(tmp_path / "collection.tsv", 1_000_000)) < 500
    assert len(list(out.rglob("*"))) < 100
    table = mvr_data.DatasetPackage.open(out).base_table
    assert (len(table), table.object("999999").text[:15]) == (1_000_000, "passage 999999 ")
    assert mvr_data.validate(out, detail=True).valid


def test_an_import_of_many_loose_files_hints_at_packs(tmp_path, out):
    corpus = passages(tmp_path / "collection.tsv", 100_001)
    assert "--pack-payloads" in command("import", "collection", out, "--corpus", corpus).stderr
