"""Keeps programs that may look for a cloud, or its metadata service, from reaching one."""

from __future__ import annotations

import socket


def require_loopback_only(make_targets: str) -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise RuntimeError(f"this runs only in a network that has just loopback: use {make_targets}")
