"""The commands that take whole packages. Each publishes its output whole or not at all."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import ConvertArgs, EmbedArgs, TransformArgs
from ._imports import SHARD_SIZE
from ._inputs import name_list, package_pair, settings_json
from ._records import Issue, Report, ValidationReport, WriterOptions
from ._reports import reported, warn

if TYPE_CHECKING:
    from ._types import Codes, Dtype, Encoder, Package, Role, StrPath


def validate(package: Package, detail: bool = False, against: Package | None = None) -> ValidationReport:
    """Reports every rule that a package breaks. It verifies what it reads; `detail` hashes every file afresh.

    `against` requires the same IDs, judgments and source as in another package.
    """
    report = _native.validate(package, detail, against)
    return ValidationReport(report["valid"], [Issue(**issue) for issue in report["issues"]])


def diff(a: Package, b: Package) -> dict[str, Any]:
    """What `mvrdata diff --json` prints: how b's manifest, objects and judgments differ from a's, however stored."""
    difference, warnings = _native.diff(a, b)
    warn(warnings)
    return difference


def inspect(package: Package, stats: bool = False) -> dict[str, Any]:
    """What `mvrdata inspect --json` prints. `stats` reads the rows, to count vectors, modalities and labels."""
    return _native.inspect(package, stats)


def index(package: Package) -> Report:
    """Verifies a local package, stores where each ID is, and seals it again under a new digest.

    A lookup then reads no other ID, and from a server it fetches a single batch.
    """
    return reported(_native.index(package))


def pack(package: Package, archive: StrPath, compression_level: int = 3, validate: bool = True) -> Report:
    """Puts a package into one .tar.zst archive. The same package always gives the same bytes."""
    return reported(_native.pack(package, archive, compression_level, validate))


def unpack(archive: StrPath, out: StrPath) -> Report:
    """Takes a package out of its archive, and verifies its checksum."""
    return reported(_native.unpack(archive, out))


def export(
    package: Package, out: StrPath, to: str, split: str | None = None, *, stored: bool = False, allow: Codes = ()
) -> Report:
    """Writes a package out as "beir", "npy", "parquet" or "qrels", and warns of what that format cannot hold.

    Quantised vectors are decoded. `stored` writes their codes instead, with the manifest that says how to decode them.
    """
    return reported(_native.export(package, out, to, split, stored, name_list(allow)))


def convert(
    package: Package,
    out: StrPath,
    *,
    dtype: Dtype | None = None,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    sample: int | None = None,
    seed: int = 0,
    queries: int | None = None,
    split: str | None = None,
    keep_ids: StrPath | None = None,
    drop_ids: StrPath | None = None,
    quantize: str | None = None,
    dimensions: int | None = None,
    allow: Codes = (),
) -> Report:
    """Copies a package with smaller vectors or other storage, or takes a sample of it.

    Args:
        package: The source, which is verified first.
        out: The new package.
        dtype: Another float dtype. It decodes quantised vectors.
        compression: "none", "lz4" or "zstd".
        shard_size: The bytes at which another shard starts.
        pack_payloads: Put a Raw package's payloads into a few files.
        sample: Keep this many objects: every one that is judged for a query that is kept, and others at random.
        seed: The seed of `sample` and `queries`.
        queries: Keep this many queries at random, judged ones first.
        split: Keep only this split's judgments, and the queries that it judges.
        keep_ids: A file of the only objects to keep. As "query=FILE", or with IDs that only queries have, of queries.
        drop_ids: Such a file of those to leave out.
        quantize: "int8", with one scale for each table, or "binary", for each value's sign.
        dimensions: Keep each vector's first values, and scale it to length 1.
        allow: The codes of the doubts in spite of which it goes on.
    """
    writer = WriterOptions(compression, shard_size, pack_payloads=pack_payloads, allow=name_list(allow))
    args = ConvertArgs(dtype, quantize, dimensions, sample, queries, split, keep_ids, drop_ids, seed, writer)
    return reported(_native.convert(package, out, args))


def transform(
    package: Package,
    out: StrPath,
    function: Callable[[Any], Any],
    roles: Role | Iterable[Role] = ("base",),
    *,
    name: str | None = None,
    dtype: Dtype | None = None,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    allow: Codes = (),
) -> Report:
    """Copies an Embedded package with `function(vectors)` for each object of the tables `roles`.

    The function gets a NumPy array that it may change, decoded if the package is quantised. It returns a 2-D array or
    an Encoded. The first result decides the dimension. The `dtype` is by default that result's, or a float package's
    own if that is narrower. An object keeps its tokens if it keeps their number and order.

    The manifest records `name`, by default the function's. Results of a function without one merge with no others.
    """
    name = name or str(getattr(function, "__name__", f"<{type(function).__name__}>"))
    tables = [roles] if isinstance(roles, (str, _native.TableRole)) else list(roles)
    args = TransformArgs(name, tables, dtype, WriterOptions(compression, shard_size, allow=name_list(allow)))
    return reported(_native.transform(package, out, function, args))


def merge(
    out: StrPath,
    packages: Sequence[Package],
    *,
    replace: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    allow: Codes = (),
) -> Report:
    """Joins packages of one kind, in order. A repeated ID is refused; with `replace`, the later package's wins."""
    writer = WriterOptions(compression, shard_size, pack_payloads=pack_payloads, allow=name_list(allow))
    return reported(_native.merge(out, packages, replace, writer))


def embed(
    raw: Package,
    out: StrPath,
    encode: Encoder,
    dtype: Dtype | None = None,
    batch_size: int = 32,
    *,
    model: str | None = None,
    settings: Mapping[str, Any] | None = None,
    reuse: tuple[Package, Package] | None = None,
    restart: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    allow: Codes = (),
) -> Report:
    """Encodes a Raw package's objects and queries, and keeps its IDs and judgments.

    `encode(objects, role)` is called for each batch of RawObjects, and returns a 2-D array or an Encoded for each.
    `model` names it in the manifest, and `settings` records whatever else decides its vectors.

    `reuse` is an earlier Raw package and its Embedded one, which must have the same model and settings. Objects whose
    ID and content are the same there keep their vectors and tokens.

    If the call fails, is interrupted or is killed, the same call goes on where it stopped; `restart` discards the
    saved work instead. Before saved or reused vectors are taken, one object of each table is encoded again, to be sure
    that the encoder is the same.
    """
    writer = WriterOptions(compression, shard_size, allow=name_list(allow))
    args = EmbedArgs(dtype, batch_size, model, settings_json(settings), package_pair(reuse), restart, writer)
    return reported(_native.embed(raw, out, encode, args))
