"""Files and text: reading a source, replacing files safely, and turning bytes into text or JSON.

Read `files` first, then `transaction` for several files at once. No file format is parsed here.
"""
