"""Going through many files: folders, containers and Paks folders.

Read running.py, which runs one job on each file, on every core. The other modules are the verbs that are made for many
files. find, info and verify use running.py from the folder above.
"""
