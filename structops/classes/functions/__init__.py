"""Reflected functions (UFUNCTION). Read `function.py` first. Sending one as an RPC belongs in `net/`."""
