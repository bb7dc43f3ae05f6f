"""The layers that games put around a save: compression, and headers of their own.

Read `base` first, then `stack`, which takes the layers off and puts them back. A wrapper sees only bytes, so anything
that needs the properties inside belongs in `structops.saves`.
"""
