"""Jobs that work on a file of any format: edit, sizes, find, replace, diff and patch. Also salvage, migrate and check.

Read walk.py first. A tool reaches a file through documents/, so a new format needs no change here. Only salvage
and migrate are written for particular formats.
Nothing here prints or reads a command line: that is for a front end such as cli/.
"""
