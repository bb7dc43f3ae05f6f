"""A DataTable's rows to and from the engine's CSV and JSON.

Read table.py first. How rows are stored in a package belongs in packages/export_body.py.
"""
