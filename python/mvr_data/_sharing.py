"""Packages on the Hugging Face Hub, in buckets and on web servers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _native
from ._records import CacheUsage, Report
from ._reports import reported

if TYPE_CHECKING:
    from ._types import Package, StrPath


def push(package: Package, address: StrPath, private: bool = False, *, public: bool = False) -> Report:
    """Verifies a package, and uploads it to hf://datasets/OWNER/NAME, s3://BUCKET/PREFIX, gs://… or az://….

    The report's `address` stands for exactly this package: it is the one to cite. Readers see nothing until the upload
    is whole, and the same call resumes one that stopped.

    A new repository on the Hub is private, unless `public` is set. With either `private` or `public`, a repository that
    exists as the other is refused.
    """
    return reported(_native.push(package, address, private, public))


def pull(address: Package, out: StrPath) -> Report:
    """Copies the package at an address, or in a local folder, to a new folder. Every file is checked.

    The same call resumes a copy that stopped.
    """
    return reported(_native.pull(address, out))


def cache(clear: bool = False) -> CacheUsage:
    """What the cache of fetched files holds. With `clear` it is emptied, and the result is what it held."""
    return CacheUsage(**_native.cache(clear))
