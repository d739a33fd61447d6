"""pack and unpack, beside Python's tarfile."""

import io
import os
import shutil
import tarfile

import pytest
import zstandard

import mvr_data
from support import FROZEN, command, snapshot, written

SOURCE = FROZEN / "raw-loose"


def archive(path, *extra, top="."):
    """The package as `tar` would store it, and then the extra members."""
    plain = io.BytesIO()
    with tarfile.open(fileobj=plain, mode="w") as tar:
        tar.add(SOURCE, top)
        for name, kind, target in extra:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = kind, target
            tar.addfile(member)
    return written(path, zstandard.compress(plain.getvalue()))


def test_an_archive_depends_only_on_the_files_and_tarfile_reads_it(tmp_path, out):
    copy = shutil.copytree(SOURCE, tmp_path / "another name")
    os.utime(copy / "manifest.json", (1, 1))
    (copy / "manifest.json").chmod(0o600)
    packed = mvr_data.pack(SOURCE, tmp_path / "one.tar.zst").path
    command("pack", copy, tmp_path / "two.tar.zst", env={"RAYON_NUM_THREADS": "1"})
    assert packed.read_bytes() == (tmp_path / "two.tar.zst").read_bytes()
    with zstandard.open(packed) as plain, tarfile.open(fileobj=plain, mode="r|") as tar:
        members = {member.name: tar.extractfile(member).read() for member in tar}
    assert members == {str(path): content for path, content in snapshot(SOURCE).items() if content is not False}
    assert snapshot(mvr_data.unpack(packed, out).path) == snapshot(SOURCE)


@pytest.mark.parametrize("top", [".", "folder"])
def test_an_archive_from_tar_unpacks(tmp_path, out, top):
    assert snapshot(mvr_data.unpack(archive(tmp_path / "a", top=top), out).path) == snapshot(SOURCE)


@pytest.mark.parametrize(
    ("member", "cause"),
    [
        (("link", tarfile.SYMTYPE, "../.."), "is a link"),
        (("link", tarfile.LNKTYPE, "manifest.json"), "is a link"),
        (("pipe", tarfile.FIFOTYPE, ""), "special file"),
        (("manifest.json", tarfile.REGTYPE, ""), "occurs twice"),
        (("manifest.json/x", tarfile.REGTYPE, ""), "both a file and a folder"),
        (("../../../escaped", tarfile.REGTYPE, ""), "leaves the target"),
        (("C:/escaped", tarfile.REGTYPE, ""), "leaves the target"),
        (("base/../../escaped", tarfile.REGTYPE, ""), "leaves the target"),
        (("{tmp}/escaped", tarfile.REGTYPE, ""), "leaves the target"),
        (("added", tarfile.REGTYPE, ""), "checksum-mismatch"),
    ],
)
def test_an_unsafe_archive_changes_nothing(tmp_path, out, member, cause):
    path = archive(tmp_path / "a", (member[0].format(tmp=tmp_path), *member[1:]))
    before = snapshot(tmp_path)
    with pytest.raises(ValueError, match=cause):
        mvr_data.unpack(path, out)
    assert snapshot(tmp_path) == before


def test_a_cut_archive_is_refused(tmp_path, out):
    whole = (FROZEN / "raw-packed.tar.zst").read_bytes()
    for length in [*range(0, len(whole), 50), len(whole) - 1]:
        with pytest.raises(ValueError, match=r"cut\.tar\.zst"):
            mvr_data.unpack(written(tmp_path / "cut.tar.zst", whole[:length]), out)
    assert not list(out.parent.iterdir())


def test_a_damaged_package_is_packed_only_on_request(tmp_path, out):
    copy = shutil.copytree(SOURCE, tmp_path / "copy")
    written(copy / "added", "later")
    assert "checksum-mismatch" in command("pack", copy, out, code=1).stderr
    command("pack", copy, out, "--no-validate")
    assert "added" in command("unpack", out, tmp_path / "unpacked", code=1).stderr


def test_the_frozen_archive_still_unpacks(out):
    mvr_data.unpack(FROZEN / "raw-packed.tar.zst", out)
    assert snapshot(out) == snapshot(FROZEN / "raw-packed")
