"""Running migrations and redirects over many saves and packages.

Read batch.py, then save.py or package.py.
unreachable.py and unknown_values.py say what a migration leaves.
The rules of a migration, which every load follows, belong in migrations/.
"""
