"""A whole project or plugin: its packages by path, its redirects and its classes, and the audit of them all.

Read project.py, which users see, and then layout.py, which finds the files, and objects.py, which loads and stores.
What one package can work out for itself, such as an export's archetypes, belongs in packages/.
"""
