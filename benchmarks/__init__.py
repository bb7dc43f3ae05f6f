"""Measurements. `python -m benchmarks` compares structops with its peers; docs/reference/speed.md has the method."""
