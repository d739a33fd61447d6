"""Servers that the tests start on loopback: static files, a mock Hub, and a proxy that fails on request."""
