"""Paths that match many values: finding those, editing them together, and making a table of them.

Read places.py, which knows where a value stands and how to store it back, and then matching.py. The syntax is in
core/queries.py. views.py is the Python API.
"""
