"""A push of an update sends what has changed."""

import uuid

import pytest

import mvr_data
from cloud_servers import BUCKET
from support import collection, command, embedded, files_in, hashed_tokens, package_digest, random_objects, written


def sent_by(proxy, job):
    proxy.exchanges.clear()
    job()
    return sum(exchange.bytes_up for exchange in proxy.exchanges)


def bytes_in(root):
    return sum(map(len, files_in(root).values()))


@pytest.fixture
def versions(tmp_path):
    old = collection(tmp_path / "old", 8000, shard_bytes=40_000)
    more = embedded(tmp_path / "more", random_objects(80, prefix="new"))
    # The second shard goes, so that every later one gets another name.
    gone = written(tmp_path / "gone.txt", "\n".join(f"d{at}" for at in range(100, 500)))
    return old, mvr_data.merge(tmp_path / "new", [old, more], drop_ids=gone).path


@pytest.mark.parametrize("place", ["s3", "azure", "hub"], indirect=True)
def test_only_new_files_are_sent(place, proxy, versions, out):
    old, new = versions
    earlier = place.publish(old)
    address, flags = (earlier, []) if place.kind == "hub" else (place.new_address(), ["--from", earlier])
    assert sent_by(proxy, lambda: command("push", new, address, *flags)) < 0.1 * bytes_in(new)
    mvr_data.pull(address, out)
    assert files_in(out) == files_in(new)


def test_from_needs_a_package_in_the_same_bucket(s3, versions):
    address = f"s3://{BUCKET}/{uuid.uuid4()}"
    assert "same bucket" in command("push", versions[1], address, "--from", "s3://other/old", code=2).stderr
    with pytest.raises((FileNotFoundError, ValueError), match="nothing-here"):
        mvr_data.push(versions[1], address, from_address=f"s3://{BUCKET}/nothing-here")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_five_daily_updates_of_a_real_collection_equal_a_fresh_build(s3, proxy, data, tmp_path):
    def imported(name, lines):
        corpus = written(tmp_path / f"{name}.jsonl", "".join(lines))
        return mvr_data.import_collection(tmp_path / name, corpus, data_name="dbpedia", pack_payloads=True).path

    def embedding(source, **options):
        return mvr_data.embed(source, f"{source}-vectors", hashed_tokens, model="words", **options).path

    lines = (data / "dbpedia-entity-5k/corpus.jsonl").read_text().splitlines(keepends=True)
    count, bucket = len(lines) - 250, f"s3://{BUCKET}/{uuid.uuid4()}"
    texts = imported("day0", lines[:count])
    # As in 3 GB, a shard is a fiftieth of the package.
    vectors = embedding(texts, shard_size=140_000)
    mvr_data.push(vectors, f"{bucket}/0")
    for day in range(1, 6):
        changes, count = imported(f"changes{day}", lines[count : count + 50]), count + 50
        earlier, texts = (texts, vectors), mvr_data.merge(tmp_path / f"day{day}", [texts, changes]).path
        vectors = embedding(texts, reuse=earlier)
        push = ("push", vectors, f"{bucket}/{day}", "--from", f"{bucket}/{day - 1}")
        assert sent_by(proxy, lambda push=push: command(*push)) < 0.03 * bytes_in(vectors)
    command("diff", f"{bucket}/5#sha256={package_digest(vectors)}", embedding(imported("fresh", lines)))
