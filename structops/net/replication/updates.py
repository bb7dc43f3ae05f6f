"""The loops that run for each object and each link: writing updates, and settling them when their fate is known.

This module may be compiled; updates.pxd has its C types.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from archives.bits.sink import put
from archives.errors import Error
from structops.net.replication.varints import write_count

if TYPE_CHECKING:
    from archives.bits.sink import BitSink
    from structops.net.replication.link_object import LinkObjectState
    from structops.net.replication.packet_builder import PacketBuilder
    from structops.net.replication.server_object import Encoding, ServerObject

# The most that stating a baseline adds to an update.
_BASELINE_BITS = 100
# Takes an object that needs a spawn or a large update, and adds what it has dealt with to the list. False if the
# packet is full.
AddUnusual = Callable[["LinkObjectState", "PacketBuilder", "list[LinkObjectState]"], bool]


def add_updates(waiting: dict[LinkObjectState, None], builder: PacketBuilder, largest: int, add: AddUnusual) -> None:
    """Fill a packet from the front of a queue, with updates of at most `largest` bits."""
    sink, objects, sequence = builder.updates, builder.objects, builder.sequence
    stop = sink.position + builder.room
    done: list[LinkObjectState] = []
    for tracked in waiting:
        encoding = None
        if tracked.base is not None and not (tracked.is_large or tracked.awaits_room or tracked.last_sent == sequence):
            net_object: ServerObject = tracked.net_object
            try:  # noqa: SIM105
                encoding = net_object.encoded(tracked.state, tracked.base)
            except Error:  # It is reported on the other path.
                pass
        if encoding is None or encoding.listed_size + _BASELINE_BITS > largest:
            builder.room = stop - sink.position
            has_room = add(tracked, builder, done)
            stop = sink.position + builder.room
            if has_room:
                continue
            break
        if tracked.has_plain_baseline():
            if sink.position + encoding.listed_size > stop:
                break
            put(sink, encoding.listed_size, encoding.listed)
        else:
            age = sequence - tracked.base_sequence
            if sink.position + encoding.listed_size + 2 * (age + 1).bit_length() > stop:
                break
            _put_with_baseline(sink, tracked, encoding, age)
        tracked.sent, tracked.last_sent = tracked.state, sequence
        objects[tracked] = encoding.arriving
        done.append(tracked)
    builder.room = stop - sink.position
    for tracked in done:
        tracked.queue.discard(tracked)


def _put_with_baseline(sink: BitSink, tracked: LinkObjectState, encoding: Encoding, age: int) -> None:
    net_object: ServerObject = tracked.net_object
    put(sink, net_object.id_size + 1, net_object.id_bits << 1 | 1)
    put(sink, 2, 2 if tracked.is_owner else 0)
    write_count(sink, age, 0)
    put(sink, encoding.size, encoding.bits)


def settle_updates(builder: PacketBuilder, arrived: bool) -> None:
    """A lost update is never sent again as it was. The object rejoins the queue, and keeps the time it has waited."""
    sequence = builder.sequence
    for tracked, state in builder.objects.items():
        if arrived:
            tracked.rebase(state, sequence)
            continue
        tracked.last_lost = max(tracked.last_lost, sequence)
        if tracked.last_sent == sequence and not tracked.is_queued and (tracked.pins or not tracked.is_destroyed):
            waits_since = tracked.waits_since
            tracked.queue.add(tracked)
            tracked.waits_since = waits_since
