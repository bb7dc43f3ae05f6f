"""Tagged properties as bytes. Read `format.py` for one tag, then `reader.py` for the loop over them.

How a value is stored belongs in its kind. `fast_paths.py` lists the few cases that the loop handles itself.
"""
