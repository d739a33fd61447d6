import os

import pytest

from cluster import two_nodes


@pytest.fixture(scope="session", autouse=True)
def cluster(tmp_path_factory):
    # Set before the workers start, so that they have it too.
    os.environ["MVR_DATA_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    with two_nodes() as address:
        yield address
