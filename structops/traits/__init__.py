"""TStructOpsTypeTraits: what a struct does for itself. Read `flags.py`, then `hooks.py`.

This folder defines and checks traits. The code that acts on each one is elsewhere, and `hooks.py` says where.
"""
