"""The kinds that only a declared field has, such as a Python enum or dict. Read `raw.py` first.

A kind that a file's tag can name belongs in `structops/kinds/`.
"""
