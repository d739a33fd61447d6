"""The wheels that `make wheels` leaves in dist/."""

import email
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
# The numbers by which an ELF header names a processor.
ELF_MACHINES = {"x86_64": 62, "aarch64": 183}


def wheel_for(processor):
    (wheel,) = CHECKOUT.glob(f"dist/*-cp310-abi3-*manylinux2014_{processor}*.whl")
    return wheel


@pytest.mark.parametrize("processor", ELF_MACHINES)
def test_a_wheel_has_its_processors_code_and_what_an_index_asks_for(processor):
    with zipfile.ZipFile(wheel_for(processor)) as wheel:
        assert int.from_bytes(wheel.read("mvr_data/_native.abi3.so")[18:20], "little") == ELF_MACHINES[processor]
        (metadata_file,) = (name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
        metadata = email.message_from_bytes(wheel.read(metadata_file))
        assert metadata_file.replace("METADATA", "licenses/LICENSE") in wheel.namelist()
    for field in ("Summary", "License-Expression", "Requires-Python", "Description-Content-Type"):
        assert metadata[field], field


def test_the_demo_runs_without_rust_or_a_compiler(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "environment"], check=True)
    programs = tmp_path / "environment" / "bin"
    subprocess.run([programs / "pip", "install", "--quiet", "--only-binary", ":all:", wheel_for("x86_64")], check=True)
    for needed_by_the_script in ("sh", "cat", "dirname"):
        (programs / needed_by_the_script).symlink_to(shutil.which(needed_by_the_script))
    demo = ["sh", CHECKOUT / "examples/demo/run.sh", "out"]
    printed = subprocess.check_output(demo, cwd=tmp_path, env={"PATH": str(programs)}, text=True)
    assert "q1 Q0 tides 1 " in printed
