"""The rules by which old data loads. Read `steps.py`, then `conversion.py`, the order in which they apply.

Running them over files belongs in `tools/migrate/`.
"""
