"""Keeps programs that may look for a cloud, or its metadata service, from reaching one."""

from __future__ import annotations

import socket
from pathlib import Path


def require_loopback_only(make_targets: str) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError(f"this runs only in a network that has just loopback: use {make_targets}")


def loopback_bytes() -> int:
    """All that has crossed loopback so far."""
    line = next(line for line in Path("/proc/net/dev").read_text().splitlines() if "lo:" in line)
    return int(line.split(":")[1].split()[0])
