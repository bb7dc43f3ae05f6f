"""What an edit has to mind, beyond the type of the new value.

sharing.py finds a value that stands in two places, and rounding.py warns of lost digits. The edit itself is in
core/node.py.
"""
