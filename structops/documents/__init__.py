"""Every file format behind one interface, `Document`, which is all that a tool or a front end knows of a file.

Read base.py, then opening.py. A new format is a subclass of Document and a row in `FORMATS`.
How a format is parsed belongs in its own folder, and what is done with a file belongs in tools/.
"""
