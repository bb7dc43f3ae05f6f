"""Python's own protocols, for the values that the library makes.

display.py prints them in a notebook and through rich, and pickling.py passes them to another process. Nothing here
reads or writes the engine's formats.
"""
