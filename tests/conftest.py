import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    if "MVR_DATA_TEST_DATA" not in os.environ:
        pytest.skip("MVR_DATA_TEST_DATA does not name the folder of real data")
    return Path(os.environ["MVR_DATA_TEST_DATA"]).resolve(strict=True)


@pytest.fixture
def out(tmp_path):
    """Where a package is to be published, alone in its folder so that litter shows."""
    (tmp_path / "place").mkdir()
    return tmp_path / "place" / "out"
