"""Replication and RPC after Iris's design, in a wire format of our own (docs/reference/net-format.md)."""
