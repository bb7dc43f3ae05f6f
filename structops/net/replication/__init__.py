"""Replication and RPC after Iris's design, in a wire format of our own (docs/reference/net-format.md).

Read `server_object.py`, `link.py` and `connection.py`, in that order. Sockets and clocks do not belong here.
"""
