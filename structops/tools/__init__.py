"""Jobs that work on a file of any format: edit, sizes, find, replace, diff and patch. Also salvage, migrate and check.

Read walk.py first. A tool reaches a file through documents/, and never asks which format it has.
Nothing here prints or reads a command line: that is for a front end such as cli/.
"""
