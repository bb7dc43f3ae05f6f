"""How replication quantizes a value, and writes it against its baseline. Read `scalars.py` first.

`protocol.py` chooses a kind's coder. The engine's own bit format belongs in the kind's `net` method.
"""
