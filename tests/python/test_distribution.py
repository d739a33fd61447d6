"""What `make test` has built for Python users: the wheel, the stubs and CMake's copy."""

import os
import subprocess
import sys

from samples import check_installation
from support import CHECKOUT, FROZEN


def test_the_wheel_runs_the_readme_in_a_new_environment(tmp_path):
    (wheel,) = CHECKOUT.glob("dist/*-cp310-abi3-*.whl")
    check_installation(tmp_path, wheel)


def test_the_stubs_match_the_extension(tmp_path):
    arguments = ["mvr_data._native", "--concise", "--mypy-config-file", CHECKOUT / "pyproject.toml"]
    # These aliases exist only for type checkers.
    (tmp_path / "aliases").write_text("mvr_data._native.(Encoder|Package|Role)\n")
    arguments += ["--allowlist", "aliases"]
    subprocess.run([sys.executable, "-m", "mypy.stubtest", *arguments], cwd=tmp_path, check=True)


def test_cmake_leaves_a_package_that_works():
    program = "import sys, mvr_data as m; print(m._native.__file__, len(m.DatasetPackage.open(sys.argv[1]).base_table))"
    env = {**os.environ, "PYTHONPATH": str(CHECKOUT / "build" / "python")}
    printed = subprocess.check_output([sys.executable, "-c", program, FROZEN / "raw-loose"], env=env, text=True)
    assert printed == f"{CHECKOUT}/build/python/mvr_data/_native.abi3.so 3\n"
