"""A cache on a file system of one megabyte."""

import subprocess

import pytest

from support import MVRDATA, collection


def on_a_small_disk(cache, script):
    """Runs a script in which "$@" is the command."""
    cache.mkdir()
    script = f'set -e; mount -t tmpfs -o size=1m none "$MVR_DATA_CACHE"; {script}'
    done = subprocess.run(["unshare", "--mount", "sh", "-c", script, "sh", *MVRDATA], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_a_sample_keeps_beside_its_output_what_the_disk_cannot_hold(web, cache, out):
    collection(web.folder / "toy", 12_000, shard_bytes=50_000)
    on_a_small_disk(cache, f'"$@" convert {web.url}/toy {out} --sample 10')
    assert sum(web.bytes_sent.values()) > 2 << 20
    assert {web.requests.count(path) for path in web.requests if path.startswith("toy/base/")} == {1}


@pytest.mark.parametrize("limit", [1 << 30, 200_000], ids=["a high limit", "a lowered limit"])
def test_the_cache_makes_room_before_it_fails(web, cache, limit):
    for seed, name in enumerate(["first", "second"]):
        collection(web.folder / name, 3500, seed, shard_bytes=100_000)
    script = f"""
        "$@" inspect {web.url}/first --stats
        cat /dev/zero > "$MVR_DATA_CACHE/filler" || true
        MVR_DATA_CACHE_BYTES={limit} "$@" inspect {web.url}/second --stats
    """
    assert "No space left" in on_a_small_disk(cache, script).stderr
