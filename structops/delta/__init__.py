"""A declared class as tagged properties, against its default object. Read `tagged.py` first.

What to do with a tag of an old type or version belongs in `migrations/`.
"""
