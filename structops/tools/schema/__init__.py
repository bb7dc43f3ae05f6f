"""Tools for declared classes: writing them from files (infer), and finding changes that break old saves (check).

Read infer.py or check.py first. snapshot.py is a stored format. Reading C++ belongs in headers/.
"""
