import pytest

from cluster import two_nodes


@pytest.fixture(scope="session", autouse=True)
def cluster():
    with two_nodes() as address:
        yield address
