"""Comparing two files by value, and applying the result as a patch.

Read compare.py, then patch.py. patch_format.py is a stored format, so old patches must still open.
The wording of a difference for a terminal belongs in cli/.
"""
