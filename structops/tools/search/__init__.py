"""Finding values, and replacing a GUID, a name or a string wherever it stands, even in undecoded bytes.

Read find.py, then replace.py; prefilter.py only makes them quicker. Which bytes a format keeps beside its values is
for its Document to say.
"""
