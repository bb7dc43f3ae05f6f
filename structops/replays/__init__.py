"""Replays (.replay), which are only read: a timeline of actors, property updates and RPCs.

Read replay.py first. The data then passes through chunks.py, frames.py, bunches.py and blocks.py to timeline.py.
exports.py has the names that a replay gives itself, and field_types.py finds the type behind each.
"""
