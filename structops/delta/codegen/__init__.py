"""Code generated from a declared class, for data that is as declared. Read `dispatch.py` first.

It has no rules of its own: it gives the same results as `delta/tagged.py`, and leaves every other case to that.
"""
