"""A copy that the Hub's client, git or a Mac has made is the same package."""

import json
import os
import shutil
import subprocess
import tarfile

import pytest
import zstandard

import mvr_data
from support import CHECKOUT, collection, command, files_in, package_digest, raw, sealed_again, written

ADDED = [
    ".gitattributes",
    ".git/HEAD",
    ".cache/huggingface/download/base/part-00000.arrow.metadata",
    "README.md",
    ".DS_Store",
    "base/.DS_Store",
    "base/._part-00000.arrow",
    "assets/sha256/.DS_Store",
]


def add_files(root, paths=ADDED):
    for path in paths:
        written(root / path, "added")
    return root


def verified(root):
    with pytest.warns(UserWarning, match="files-unlisted"):
        return mvr_data.Checksum.verify(root)


def codes(root, detail=True):
    return [issue.code for issue in mvr_data.validate(root, detail).issues]


@pytest.fixture
def original(tmp_path):
    return raw(tmp_path / "original", {"a": "Tides follow the moon.", "b": "Bread needs time."})


@pytest.fixture
def copy(original, tmp_path):
    return add_files(shutil.copytree(original, tmp_path / "copy"))


def test_a_copy_opens_and_verifies_with_the_publishers_digest(original, copy):
    assert verified(copy) == mvr_data.Checksum.compute(copy) == package_digest(original)
    assert codes(copy) == codes(copy, detail=False) == ["files-unlisted"]
    assert mvr_data.DatasetPackage.open(copy).base_table.object("b").text == "Bread needs time."
    done = command("checksum", copy)
    assert done.stdout.strip() == package_digest(original)
    assert '".cache/huggingface", ".git", ".gitattributes", "README.md"' in done.stderr


@pytest.mark.parametrize("path", ["LICENSE", "docs/README.md", "docs/.gitattributes", ".cache/other", "._a/b", ".gitx"])
def test_any_other_added_file_is_a_mismatch(copy, path):
    assert "checksum-mismatch" in codes(add_files(copy, [path]))


def test_a_sealed_readme_is_covered_with_or_without_a_list(original):
    for has_list in (True, False):
        if not has_list:
            (original / "checksums.sha256").unlink()
        add_files(original, ["README.md"])
        # Without a list, nothing shows that only the README has changed.
        refresh = mvr_data.Checksum.refresh if has_list else sealed_again
        assert refresh(original) == mvr_data.Checksum.verify(original) == package_digest(original)
        digest = package_digest(original)
        assert verified(add_files(original, [".gitattributes"])) == digest
        written(original / "README.md", "changed")
        assert "checksum-mismatch" in codes(original)
        (original / ".gitattributes").unlink()


def test_files_that_an_earlier_release_sealed_stay_covered(original):
    (original / "checksums.sha256").unlink()
    add_files(original, [".gitattributes", ".git/HEAD", "README.md"])
    written(original / "package.sha256", package_digest(original))
    assert mvr_data.Checksum.verify(original) == package_digest(original)


def test_a_refresh_seals_only_the_readme(original, copy):
    with pytest.warns(UserWarning, match="files-unlisted"):
        digest = mvr_data.Checksum.refresh(copy)
    assert digest == mvr_data.Checksum.refresh(add_files(original, ["README.md"]))


@pytest.mark.filterwarnings("ignore:.*files-unlisted")
@pytest.mark.parametrize("job", ["pull", "convert", "merge", "pack", "index"])
def test_nothing_copies_or_seals_the_added_files(original, copy, tmp_path, job):
    def run(source, out):
        if job == "index":
            return mvr_data.index(source).digest
        if job == "merge":
            mvr_data.merge(out, [source])
        else:
            getattr(mvr_data, job)(source, out)
        return out.read_bytes() if job == "pack" else files_in(out)

    assert run(copy, tmp_path / "a" / "out") == run(original, tmp_path / "b" / "out")


def test_a_macs_archive_of_a_copy_unpacks_clean(original, copy, tmp_path, out):
    with zstandard.open(tmp_path / "copy.tar.zst", "wb") as file, tarfile.open(fileobj=file, mode="w|") as archive:
        archive.add(written(tmp_path / "._copy", "attributes"), "._copy")
        archive.add(copy, "copy")
    assert "files-unlisted" in command("unpack", tmp_path / "copy.tar.zst", out).stderr
    assert files_in(out) == files_in(original)
    assert not (out / ".git").exists()


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_git_clone_verifies(original, tmp_path):
    digest = package_digest(original)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-C", original]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add"], ["clone", ".", tmp_path / "clone"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True, env={"PATH": os.environ["PATH"]})
    assert verified(tmp_path / "clone") == digest


def test_a_hub_cache_is_read_through_its_links_in_cpp_too_and_is_never_changed(tmp_path):
    original = collection(tmp_path / "original")
    repository = tmp_path / "hub" / "datasets--lab--toy"
    snapshot = repository / "snapshots" / ("0a" * 20)
    for number, (path, content) in enumerate((files_in(original) | {"README.md": b"card"}).items()):
        blob = written(repository / "blobs" / str(number), content)
        (snapshot / path).parent.mkdir(parents=True, exist_ok=True)
        (snapshot / path).symlink_to(os.path.relpath(blob, (snapshot / path).parent))

    assert verified(snapshot) == package_digest(original)
    assert mvr_data.search(snapshot) == mvr_data.search(original)
    verdict = json.loads(subprocess.check_output([CHECKOUT / "build/tests/cpp/verdict", snapshot]))
    assert (verdict["codes"], verdict["rows"]["base"]) == (["files-unlisted"], 120)
    assert "pull" in command("index", snapshot, code=2).stderr
