"""The files in which a game ships its assets: a path goes in, and bytes come out.

Read `base` first, then `pak` and `iostore` for the two formats, and `mount` for a Paks folder. What is inside a package
does not belong here.
"""
