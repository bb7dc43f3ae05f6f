"""Reflected functions (UFUNCTION): their flags, their parameters, and calling them by name.

Read `function.py` first. Sending one as an RPC belongs in `net/`.
"""
