"""Collections by name. Each argument is the flag of that name in `mvrdata import`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._imports import SHARD_SIZE, shared_args
from ._records import Report
from ._reports import reported

if TYPE_CHECKING:
    from ._types import Codes, Labels, Roles, StrPath


def import_hub(
    repo: str,
    out: StrPath,
    *,
    subset: str | None = None,
    revision: str | None = None,
    dry_run: bool = False,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    topic_numbers: bool = False,
    quoting: str | None = None,
    data_name: str | None = None,
    data_version: str | None = None,
    description: str | None = None,
    license: str | None = None,
    source: str | None = None,
    manifest: StrPath | None = None,
    strict: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    allow: Codes = (),
) -> Report:
    """Makes a Raw package from a collection in MTEB's or ViDoRe's layout on the Hub, such as "mteb/scifact".

    `subset` chooses one of several collections, such as a language. `revision` is a branch, a tag or a commit.
    """
    args = shared_args(locals())
    return reported(_native.import_hub(repo, out, subset, revision, args))


def import_ir_datasets(
    id: str,
    out: StrPath,
    *,
    dry_run: bool = False,
    qrels_columns: Roles | None = None,
    labels: Labels | None = None,
    topic_numbers: bool = False,
    quoting: str | None = None,
    data_name: str | None = None,
    data_version: str | None = None,
    description: str | None = None,
    license: str | None = None,
    source: str | None = None,
    manifest: StrPath | None = None,
    strict: bool = False,
    compression: str | None = None,
    shard_size: int = SHARD_SIZE,
    pack_payloads: bool = False,
    allow: Codes = (),
) -> Report:
    """Makes a Raw package from a dataset of the ir_datasets library, such as "beir/scifact/test"."""
    args = shared_args(locals())
    return reported(_native.import_ir_datasets(id, out, args))
