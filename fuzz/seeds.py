"""Writes each fuzz target's first inputs into FOLDER/TARGET."""

import bz2
import gzip
import io
import json
import lzma
import struct
import sys
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FROZEN = Path(__file__).parents[1] / "tests" / "frozen"
# The first byte of an input, which src/lib.rs turns into a file name.
PLAIN, CSV, JSON, JSONL, TSV, FVECS, BIN = (bytes([choice]) for choice in range(7))

TEXTS = {
    "collection": [
        JSONL
        + b'{"_id": "a", "title": "T\\u00e9", "text": "x", "metadata": {"n": [1.5, null]}}\n{"_id": 7, "text": ""}',
        JSON + b'[{"id": "a", "contents": "x"}, {"id": "b", "contents": ["y", "z"]}]',
        JSON + b'{"a": "x", "b": {"title": "t", "text": "y"}}',
        CSV + b'sep=;\nA title\nID;Text;Year\r\na;"x ""y""\r\nz";1999\r\n',
        TSV + b'0\t"open\n1\ttwo\n',
        PLAIN + b"<DOC>\n<DOCNO> a </DOCNO>\n<TITLE>t</TITLE><TEXT>x &amp; <p>y</p></TEXT>\n</DOC>\n",
        PLAIN + b"<top>\n<num> Number: 1\n<title> x\n<desc> Description:\ny\n</top>\n",
        PLAIN + b"<DOC>\n<DOCNO>a</DOCNO>\n<HL>h</HL><!-- c --><LP>l</LP><TEXT>&hyph;<F P=1>x</F></TEXT>\n</DOC>\n",
        JSON + b'{"id": {"0": "a", "1": "b"}, "text": {"0": "x", "1": null}}',
        JSON + b'{"columns": ["id", "text"], "index": [3], "data": [["a", "x"]]}',
        JSON + b'{"n": 1, "hits": {"hits": [{"_id": {"$oid": "a"}, "_source": {"body": "x y z", "title": "t"}}]}}',
        JSON + gzip.compress(b'{"queries": {"1": "x"}, "corpus": {"a": "y", "b": "z"}}'),
        TSV + b'id\ttext\ra\t"x ""y""\nz"\rb\t"p, q"\r',
        CSV + b'a1,"x \\"y\\" z",t\nb2,p q r,u\n',
        PLAIN + b"1:1:first topic\n2:4:second\n",
        *(TSV + compress(b"id\ttext\na\tx\n") for compress in (gzip.compress, bz2.compress, lzma.compress)),
    ],
    "qrels": [
        PLAIN + b"# note\nq 0 a 1\nq 4.5 b -2\n",
        TSV + b"query-id\tcorpus-id\tscore\nq\ta\t1.0\n",
        CSV + b'qid,docid,label\n"q",a,2\n',
        JSON + b'{"q": {"a": 1, "b": 0}}',
        JSONL + b'{"qid": 1, "answer_pids": [1, 2]}\n',
        JSONL + b'{"qid": "q", "positive_passages": [{"docid": "a"}], "negative_passages": [{"docid": "b"}]}\n',
        JSONL + b'{"qid": "q", "relevant_docs": ["a", "b"], "ratings": [true, false]}\n',
        JSON + b'{"q": ["a", "b"], "r": [["a", 2]]}',
        CSV + b"qid,docs\nq,\"[('a', np.int64(2)), ('b', None)]\"\nr,\"[{'id': 'a', 'label': 1}]\"\n",
        JSON + b'[{"query_id": "q", "doc_id": "a", "relevance": 1, "split": "dev"}]',
    ],
    "run": [
        PLAIN + b"q Q0 a 1 1.5 tag\nq Q0 b 2 -1e3 tag\n",
        JSON + b'{"q": {"a": 1.5}}',
        JSON + b'{"mteb_model_meta": {}, "default": {"test": {"q": {"a": 1.5}}}}',
        TSV + b"q\ta\t1\t0.5\n",
        TSV + b"q\ta\t1\nq\tb\t2\n",
        CSV + b"qid;id;_distance\nq;a;0,5\nq;b;0,75\n",
        JSONL + b'{"query": {"qid": "q"}, "candidates": [{"docid": "a", "score": 2}, {"docid": "b", "score": 1}]}\n',
        CSV + b",qid,docno,rank,distance\n0,q,a,0,0.5\n",
    ],
    "vectors": [
        JSON + b"[32, 32.0, 32, 32]",
        PLAIN + b"0\n32\n64\n96\n128\n",
        PLAIN + b"a\nb\nc\nd\n",
        JSONL + b'{"id": "a", "vectors": [[1, 2.5], [3, -4e0]]}\n',
        JSON + b'{"a": [[1, 2]], "b": [[3, 4]]}',
        JSONL + b'{"id": "a", "vector": {"colbert": [[1, 2], [0, 0]]}, "keep": [1, 0]}\n',
        JSONL + b'{"id": "a", "embedding": [1, 2, 3, 4], "shape": [2, 2]}\n',
        JSONL + b'{"id": "a", "position": 0, "vector": [1, 2]}\n{"id": "a", "position": 1, "vector": [3, 4]}\n',
        CSV + b'id,embedding\na,"[[1. 2.]\n [3. 4.]]"\n',
        CSV + b',id\n0,"a"\n1,"b"\n2,"c"\n3,"d"\n',
        JSON + b'{"0": "a", "1": "b", "2": "c", "3": "d"}',
        PLAIN + b"array(['a', 'b',\n  'c', 'd'], dtype='<U1')",
        FVECS + struct.pack("<i2f", 2, 1, 2) * 3,
        BIN + struct.pack("<2I6f", 3, 2, *range(6)),
        BIN + struct.pack("<5I6f", 2, 2, 3, 1, 2, *range(6)),
    ],
}


def saved(save: Callable[..., object], *arguments: Any, **options: Any) -> bytes:
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def save_tar(file: io.BytesIO, package: Path) -> None:
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.add(package, package.name)


def save_beir_zip(file: io.BytesIO, compression: int) -> None:
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr("set/corpus.jsonl", '{"_id": "a", "text": "x"}')
        archive.writestr("set/queries.jsonl", '{"_id": "q", "text": "y"}')
        archive.writestr("set/qrels/test.tsv", "query-id\tcorpus-id\tscore\nq\ta\t1\n")


def save_zipped_table(file: io.BytesIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("corpus.csv", "id,text\na,x\n")


def workbook_parts() -> bytes:
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = f'<Relationships><Relationship Id="s" Type="{office}/%s" Target="%s"/></Relationships>'
    header = '<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c t="b"><v>1</v></c></row>'
    row = '<row><c><f>1</f><v>7</v></c><c t="inlineStr"><is><t>x</t></is></c><c s="1"><v>45000.5</v></c></row>'
    parts = [
        f'<worksheet><dimension ref="A1:C2"/><sheetData>{header}{row}</sheetData></worksheet>',
        '<sst uniqueCount="2"><si><t>id</t></si><si><r><t>te</t></r><r><t>_x0078_t</t></r></si></sst>',
        '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
        f'<workbook xmlns:r="{office}"><sheets><sheet name="a" sheetId="1" r:id="s"/></sheets></workbook>',
        link % ("worksheet", "worksheets/sheet1.xml"),
        link % ("officeDocument", "xl/workbook.xml"),
    ]
    return "\0".join(parts).encode()


def safetensors() -> bytes:
    tensors = {
        "vectors": {"dtype": "F16", "shape": [3, 2], "data_offsets": [0, 12]},
        "offsets": {"dtype": "U8", "shape": [3], "data_offsets": [12, 15]},
    }
    header = json.dumps(tensors).encode()
    return struct.pack("<Q", len(header)) + header + struct.pack("<6e3B", *range(6), 0, 1, 3)


def save_arrow(file: io.BytesIO, table: pa.Table, new_writer: Any, compression: Any) -> None:
    with new_writer(file, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        writer.write_table(table)


def tables() -> Iterator[bytes]:
    ids = pa.array(["a", "b"])
    corpus = pa.table({"id": ids.dictionary_encode(), "text": ids, "image": [{"bytes": b"GIF89a", "path": "a"}] * 2})
    lists = pa.table({"id": ids, "vectors": [[[1.0, 2.0]], [[3.0, 4.0], [5.0, 6.0]]]})
    tensors = pa.table({"id": ids, "vectors": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 3, 2), "f4"))})
    index = {"index_columns": [{"kind": "range", "name": "pid", "start": 1, "stop": 3, "step": 1}]}
    nested = pa.table({"data": [{"text": "x", "vectors": [[1.0]]}] * 2}, metadata={"pandas": json.dumps(index)})
    for table in (corpus, lists, tensors, nested):
        yield saved(save_arrow, table, pa.ipc.new_file, None)
        yield saved(save_arrow, table, pa.ipc.new_stream, "zstd")
        yield saved(lambda file, rows: pq.write_table(rows, file), table)


def arrays() -> Iterator[bytes]:
    padded = np.arange(12, dtype="<f2").reshape(2, 3, 2)
    for array in (padded, np.asfortranarray(padded, ">f4"), np.full(4, 32.0), np.array(list("abcd"))):
        yield PLAIN + saved(np.save, array)
    yield PLAIN + safetensors()
    yield PLAIN + saved(np.savez, a=padded[0], b=padded[1])
    yield PLAIN + saved(np.savez_compressed, vectors=padded, mask=np.ones((2, 3), bool), ids=np.array(["a", "b"]))


def coded_files() -> Iterator[bytes]:
    """The files of a package with residual codes, without compression, so that a mutation reaches their values."""
    for path in (FROZEN / "embedded-residual").rglob("*.arrow"):
        yield saved(save_arrow, pa.ipc.open_file(path).read_all(), pa.ipc.new_file, None)


def main(folder: Path) -> None:
    frozen = {"shard": "*/*/*.arrow", "manifest": "*/manifest.json", "checksums": "*/*.sha256"}
    seeds = TEXTS | {name: [path.read_bytes() for path in FROZEN.glob(pattern)] for name, pattern in frozen.items()}
    seeds["vector_index"] = [path.read_bytes() for path in FROZEN.glob("*/extras/vector-index/*.arrow")]
    seeds["archive"] = [saved(save_tar, FROZEN / "raw-packed")]
    seeds["beir"] = [saved(save_beir_zip, method) for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)]
    seeds["collection"].append(PLAIN + saved(save_zipped_table))
    seeds["workbook"] = [workbook_parts()]
    seeds["codes"] = list(coded_files())
    seeds["tables"] = list(tables())
    seeds["vectors"] += arrays()
    for target, inputs in seeds.items():
        (folder / target).mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(inputs):
            (folder / target / f"seed-{number}").write_bytes(content)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
