"""What the Python tests share. Expected values come from PyArrow, NumPy and hashlib, never from the package."""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import mvr_data

CHECKOUT = Path(__file__).parents[1]
FROZEN = CHECKOUT / "tests" / "frozen"
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target"))
MVRDATA = [sys.executable, "-m", "mvr_data"]
ROLES = ("base", "query", "ground_truth")


def command(*arguments, code=0, env=None, **options):
    env = {**os.environ, **(env or {})}
    done = subprocess.run([*MVRDATA, *map(str, arguments)], capture_output=True, text=True, env=env, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done


@contextlib.contextmanager
def doubting(code, match=None):
    """The block must stop for this doubt."""
    with pytest.raises(mvr_data.DoubtError, match=match) as caught:
        yield
    assert code in caught.value.codes


def sealed_again(root):
    """Seals data that a test has changed."""
    with pytest.warns(UserWarning, match="data-changed"):
        return mvr_data.Checksum.refresh(root, allow="data-changed")


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def saved(path, array):
    np.save(path, array)
    return path


def create(root, dimension=2, dtype="float32", **options):
    manifest = mvr_data.Manifest.embedded("test", dimension, dtype)
    return mvr_data.DatasetPackage.create(root, manifest, mvr_data.WriterOptions(**options))


def create_raw(root, **options):
    return mvr_data.DatasetPackage.create(root, mvr_data.Manifest.raw("test"), mvr_data.WriterOptions(**options))


def embedded(root, base, query=None, qrels=None, dtype="float32", **options):
    """Publishes {id: vectors} dictionaries."""
    with create(root, np.shape(next(iter(base.values())))[1], dtype, **options) as package:
        for table, objects in ((package.base_table, base), (package.query_table, query or {})):
            table.append_vectors(objects, [np.asarray(vectors, dtype) for vectors in objects.values()])
        package.ground_truth_table.append_judgments(qrels or {})
    return root


def raw(root, base, query=None, qrels=None, **options):
    """Publishes {id: components} dictionaries."""
    with create_raw(root, **options) as package:
        for table, objects in ((package.base_table, base), (package.query_table, query or {})):
            for name, components in objects.items():
                table.append_object(name, components)
        package.ground_truth_table.append_judgments(qrels or {})
    return root


def random_objects(count, dimension=8, most=12, seed=0, prefix="d"):
    random = np.random.default_rng(seed)
    shapes = [(random.integers(1, most + 1), dimension) for _ in range(count)]
    return {f"{prefix}{at}": random.standard_normal(shape, np.float32) for at, shape in enumerate(shapes)}


def rows(root, folder):
    """A folder's rows, read by plain PyArrow."""
    shards = sorted(Path(root, folder).glob("*.arrow"), key=lambda path: (len(path.name), path.name))
    return [row for shard in shards for row in pa.ipc.open_file(shard).read_all().to_pylist()]


def vectors_in(root, role="base"):
    return {row["object_id"]: row["vectors"] for row in rows(root, role)}


def contents_in(root, role="base"):
    """{id: {component_id: bytes}}, loose or packed."""
    packed = {row["digest"].hex(): row["data"] for row in rows(root, "assets/packs")}

    def payload(uri):
        return packed[uri[-64:]] if uri[-64:] in packed else Path(root, uri).read_bytes()

    return {
        row["object_id"]: {part["component_id"]: payload(part["payload_uri"]) for part in row["components"]}
        for row in rows(root, role)
    }


def texts_in(root, role="base"):
    return {name: parts["text"].decode() for name, parts in contents_in(root, role).items()}


def labels_in(root, folder="ground_truth"):
    return sorted((row["query_id"], row["object_id"], row["relevance"]) for row in rows(root, folder))


def as_lists(objects):
    return {name: np.asarray(vectors).tolist() for name, vectors in objects.items()}


def package_digest(root):
    files = {path.relative_to(root).as_posix().encode(): path for path in root.rglob("*") if path.is_file()}
    digest = hashlib.sha256(b"MVR-DATA-PACKAGE-SHA256-V1")
    for name in sorted(files.keys() - {b"package.sha256"}):
        digest.update(len(name).to_bytes(8, "big") + name + hashlib.sha256(files[name].read_bytes()).digest())
    return digest.hexdigest()


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def hashed_words(objects, role):
    """A small deterministic encoder: a vector for each of the first words."""

    def vector(word):
        return np.frombuffer(hashlib.sha256(word.encode()).digest()[:16], np.int8) / 128

    return [np.array([vector(word) for word in item.text.split()[:24] or [""]], np.float32) for item in objects]


def hashed_tokens(objects, role):
    """The same, with each word as its vector's token."""
    for item, vectors in zip(objects, hashed_words(objects, role), strict=True):
        yield mvr_data.Encoded(vectors, *zip(*(row.values() for row in word_tokens(item.text)), strict=True))


def word_tokens(text):
    """What hashed_tokens() stores for a text."""
    words = list(re.finditer(r"\S+", text))[:24]
    return [{"token_id": zlib.crc32(word[0].encode()), "token": word[0], "span": list(word.span())} for word in words]


def tokens_in(root, role="base"):
    """{id: its rows of tokens, or None}."""
    table = mvr_data.DatasetPackage.open(root).table(role)
    return {name: (tokens := table.tokens(name)) and tokens.to_pylist() for name in table.ids()}


def pdf(*pages, size=(144, 72)):
    """A PDF whose pages have a line of text each, above a black square in the lower left corner."""
    font = b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    kids = b" ".join(b"%d 0 R" % (3 + 2 * at) for at in range(len(pages)))
    parts = [b"<</Type/Catalog/Pages 2 0 R>>", b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages))]
    for text in pages:
        drawing = b"0 0 18 18 re f BT /F 10 Tf 10 40 Td (%s) Tj ET" % text.encode()
        page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Resources<</Font<</F %s>>>>/Contents %d 0 R>>"
        parts += [
            page % (*size, font, len(parts) + 2),
            b"<</Length %d>>stream\n%s\nendstream" % (len(drawing), drawing),
        ]
    content = b"%PDF-1.4\n"
    offsets = b""
    for number, part in enumerate(parts, 1):
        offsets += b"%010d 00000 n \n" % len(content)
        content += b"%d 0 obj\n%s\nendobj\n" % (number, part)
    table = b"xref\n0 %d\n0000000000 65535 f \n%s" % (len(parts) + 1, offsets)
    return content + table + b"trailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % (len(parts) + 1, len(content))


def sentences(count):
    return {
        f"d{at}": " ".join(f"w{zlib.crc32(b'%d %d' % (at, n)) % 50}" for n in range(1 + at % 7)) for at in range(count)
    }


def run_python(program, *arguments, code=0, **options):
    """Runs a program in an interpreter of its own, in which it can import this module. A hang fails the test."""
    call = [sys.executable, "-c", program, *map(str, arguments)]
    done = subprocess.run(call, cwd=CHECKOUT / "tests", capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def flip_a_bit(shard):
    """Changes a value of the shard's vectors, so that it still decodes."""
    values = pa.ipc.open_file(shard).get_batch(0)["vectors"].values.values.buffers()[1].to_pybytes()
    content = bytearray(shard.read_bytes())
    content[content.index(values)] ^= 1
    shard.write_bytes(content)


def files_in(root):
    """{relative path: bytes}."""
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def collection(root, count=120, seed=0, shard_bytes=8000):
    """An Embedded package in several shards, with queries and judgments."""
    queries = random_objects(3, prefix="q", seed=seed + 1)
    qrels = {name: {f"d{number}": 1} for number, name in enumerate(queries)}
    return embedded(root, random_objects(count, seed=seed), queries, qrels, shard_bytes=shard_bytes)


def like_texts(count, first=0, prefix="d", dimension=32):
    """Unit vectors that lie around words, and are coloured by their text."""
    words = np.random.default_rng(0).standard_normal((200, dimension))
    texts = {}
    for number in range(first, first + count):
        random = np.random.default_rng(number + 1)
        vectors = words[random.integers(0, len(words), 6 + number % 7)] + 0.6 * random.standard_normal(dimension)
        vectors += 0.3 * random.standard_normal(vectors.shape)
        texts[f"{prefix}{number}"] = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    return texts


def with_vector_index(root, count=1200):
    """An indexed package in several shards, whose queries have no good answer."""
    queries = like_texts(30, first=count, prefix="q")
    embedded(root, like_texts(count), queries, {name: {"d0": 1} for name in queries}, shard_bytes=400_000)
    mvr_data.index(root, vectors=True)
    return root
