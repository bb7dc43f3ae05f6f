"""Recovering what is whole in a save that is cut off or partly overwritten.

Read recover.py, then scan.py. Damaged compression is dealt with in archives/wrappers/recovery/.
Ordinary reading never comes here: it refuses a damaged file.
"""
