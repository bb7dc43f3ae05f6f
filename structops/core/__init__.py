"""Kinds, tags, bags and paths: what every property type plugs into. Read `kind.py` first, then `tags/reader.py`.

Property types belong in `kinds/`, and nothing here knows a declared class or a file format.
"""
