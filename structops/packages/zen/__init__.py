"""Zen packages, the form that packages have in IoStore: another header before the same export bodies.

Read header.py, and then state.py, which shows such a header as the tables that any package has.
No property is read or written here.
"""
