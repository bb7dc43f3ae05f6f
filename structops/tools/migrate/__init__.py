"""Running migrations and redirects over many saves and packages.

Read batch.py, then package.py. The rules of a migration, which every load follows, belong in migrations/.
"""
