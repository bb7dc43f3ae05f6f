"""The verbs that are only for packages and the containers that hold them.

Each file is one job: `containers.py` lists, extracts and packs, `duplicate.py` copies, and `tables.py` converts.
"""
