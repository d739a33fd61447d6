"""Pulling from an S3 server on this machine, and first lookups with a stored index."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

import data
import mvr_data
from cloud_servers import BUCKET, minio
from harness import Clock, Contestant, compare, measure
from loopback import loopback_bytes
from reading import write_lance

_ADDRESS = f"s3://{BUCKET}/package"


def _compare_pulls(folder: Path) -> None:
    objects = data.objects(data.GIGABYTE_OBJECTS)
    root = objects.publish(folder / "package")
    mvr_data.index(root)
    mvr_data.push(root, _ADDRESS)
    shutil.rmtree(root)
    out = folder / "pulled"

    def pulling(script: str) -> Contestant:
        def contestant(clock: Clock) -> str:
            shutil.rmtree(out, ignore_errors=True)
            mvr_data.cache(clear=True)
            with clock():
                subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL)
            return mvr_data.Checksum.compute(out)

        return contestant

    def ours(clock: Clock) -> str:
        shutil.rmtree(out, ignore_errors=True)
        mvr_data.cache(clear=True)
        with clock():
            mvr_data.pull(_ADDRESS, out)
        return mvr_data.Checksum.compute(out)

    copy = f"s5cmd --endpoint-url $AWS_ENDPOINT_URL cp '{_ADDRESS}/*' '{out}/'"
    contestants = {
        "MVR-Data": ours,
        "s5cmd, sha256sum -c and a sync": pulling(f"{copy}; cd '{out}'; sha256sum -c checksums.sha256; sync -f ."),
        "s5cmd and a sync, unchecked": pulling(f"{copy}; sync -f '{out}'"),
    }
    compare("Pull 1 GB, verified and synced", contestants, objects.vectors.nbytes / 1e9, "GB/s")


def _compare_first_lookups(folder: Path, count: int) -> Path:
    objects = data.objects(count, 1, 3, 16)
    root = objects.publish(folder / f"package-{count}")
    mvr_data.index(root)
    write_lance(objects, folder / f"lance-{count}", indexed=True)
    del objects
    name = f"doc-{count * 2 // 3}"

    def ours(clock: Clock) -> bytes:
        with clock():
            return bytes(mvr_data.DatasetPackage.open(root).base_table.vectors(name).tobytes())

    def lance(clock: Clock) -> bytes:
        library = __import__("lance")
        with clock():
            found = library.dataset(folder / f"lance-{count}").to_table(["vectors"], f"object_id = '{name}'")
            return bytes(data.values_of(found.to_batches()[0]).tobytes())

    compare(
        f"{count:,} objects: open and first lookup", {"MVR-Data": ours, "Lance, with a stored index": lance}, 1, "/s"
    )
    return root


def _report_remote_lookup(job: str, root: Path, object_id: str) -> None:
    """Counts all that crosses loopback, which nothing else uses in this network."""
    address = f"s3://{BUCKET}/{root.name}"
    mvr_data.push(root, address)

    def look_up(clock: Clock) -> int:
        mvr_data.cache(clear=True)
        before = loopback_bytes()
        with clock():
            package = mvr_data.DatasetPackage.open(address)
            if package.manifest().vector_config():
                package.base_table.vectors(object_id)
            else:
                package.base_table.object(object_id).components[0].read()
        return loopback_bytes() - before

    result = measure(look_up)
    moved = f"{result.answer / 1e6:.1f} MB moved, in {result.seconds:.2f} s"
    print(f"| {job}: open and first lookup on S3 | MVR-Data | {moved} | | {result.megabytes:.0f} |", flush=True)


def remote(folder: Path) -> None:
    with minio(folder / "minio") as settings:
        os.environ.update(settings, AWS_REGION="us-east-1", MVR_DATA_CACHE=str(folder / "cache"))
        _compare_pulls(folder)
        _compare_first_lookups(folder, 1_000_000)
        _report_remote_lookup("10,000,000 objects", _compare_first_lookups(folder, 10_000_000), "doc-7654321")

        texts = folder / "passages"
        mvr_data.import_collection(texts, data.passages(folder / "passages.jsonl", 1_000_000), pack_payloads=True)
        mvr_data.index(texts)
        _report_remote_lookup("1,000,000 packed passages", texts, "654321")
