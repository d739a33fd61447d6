"""Reading, writing, embedding and searching on a Ray cluster whose nodes share one file system.

It needs the extra `ray`. Ray Data schedules the tasks and retries those whose worker dies.
"""

try:
    import ray.data  # noqa: F401
except ImportError as error:
    raise ImportError("mvr_data.ray needs Ray: run `pip install 'mvr-data[ray]'`") from error

from ._commands import embed, search
from ._read import read
from ._write import write

__all__ = ["embed", "read", "search", "write"]
