"""The two ways of installing that compile the core again."""

import subprocess
import sys

import pytest

from samples import check_installation
from support import CHECKOUT, TARGET


@pytest.fixture(autouse=True)
def shared_build_of_arrow(monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(TARGET))


def test_the_source_distribution(tmp_path):
    subprocess.run([sys.executable, "-m", "maturin", "sdist", "--out", tmp_path], cwd=CHECKOUT, check=True)
    check_installation(tmp_path, next(tmp_path.glob("*.tar.gz")))


def test_the_git_repository(tmp_path):
    check_installation(tmp_path, f"git+{CHECKOUT.as_uri()}")
