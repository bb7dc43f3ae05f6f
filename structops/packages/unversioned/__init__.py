"""Unversioned properties, which cooked games store with no names or types, and the mappings that supply those.

Read mappings.py, then properties.py. usmap.py and jmap.py read mappings from files.
Tagged properties belong in core/tags/.
"""
