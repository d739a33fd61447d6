import os

import pytest

from cluster import two_nodes


@pytest.fixture(scope="session", autouse=True)
def cluster(tmp_path_factory):
    # Set before the workers start, so that they have it too.
    os.environ["MVR_DATA_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    # Ray only counts GPUs, so they need not exist.
    with two_nodes(gpus_each=1, runtime_env={"worker_process_setup_hook": "numpy_device.install"}) as address:
        yield address
