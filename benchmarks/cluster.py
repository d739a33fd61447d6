"""Ray on this machine, for its tests and its benchmark."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from loopback import require_loopback_only


@contextlib.contextmanager
def two_nodes(gpus_each: int = 0, runtime_env: dict[str, Any] | None = None) -> Iterator[str]:
    """Two nodes of one core each, whose workers can import what this process can. Gives their address."""
    # Ray may look for cloud metadata services.
    require_loopback_only("`make test-ray` or `make bench-ray`")
    os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    import ray.cluster_utils
    import ray.data

    api: Any = ray
    node = {"num_cpus": 1, "num_gpus": gpus_each, "object_store_memory": 300_000_000, "node_ip_address": "127.0.0.1"}
    with tempfile.TemporaryDirectory(prefix="ray") as logs:
        os.environ["RAY_TMPDIR"] = logs
        cluster = api.cluster_utils.Cluster(True, head_node_args=node | {"include_dashboard": False})
        try:
            cluster.add_node(**node)
            api.init(cluster.address, _node_ip_address="127.0.0.1", log_to_driver=False, runtime_env=runtime_env)
            ray.data.DataContext.get_current().enable_progress_bars = False
            yield cluster.address
        finally:
            api.shutdown()
            cluster.shutdown()
