"""A package's header and tables (the engine's linker), with each export as plain bytes.

Read reader.py, then writer.py. validate.py checks a written file, and shares no code with the writer on purpose.
Nothing here knows a property.
"""
