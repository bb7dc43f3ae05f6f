"""Measurements. `python -m benchmarks` compares structops with its peers; docs/speed.md has the method."""
