"""Putting the changes that have been made to places back into the file's values.

It works from the innermost place outwards. So an array of bytes is encoded once and a map is rebuilt once, however many
of their values have changed, and an edit takes time in proportion to its matches.
"""

from archives.errors import Error, within
from structops.core.frozen import freeze
from structops.core.opaque import Opaque
from structops.core.paths import Entry
from structops.kinds.containers import keep_repeats
from structops.kinds.keyed_base import Keyed, discard_stored, key_kind_of, replace_entries, stored_entries
from structops.tools.query.places import INSIDE, KEY, VALUE, Place
from structops.tools.walk import refuse_collisions


def store(holder: Place, deferred: dict[Place, None] | None = None) -> None:
    """Put every change below a place where it belongs.

    With `deferred`, what arrays of bytes hold is listed there and not yet encoded, to be touched and stored later.
    """
    if holder.changed is None:
        return
    changed, holder.changed = list(holder.changed), None
    holder.thaw()
    for place in changed:
        if not place.is_removed:
            store(place, deferred)
    if (inside := holder.kept.get(INSIDE)) and inside in changed:
        inside.is_deferred = deferred is not None
        if deferred is not None:
            changed.remove(inside)
            deferred[inside] = None
    if isinstance(holder.value, Keyed):
        _store_entries(holder, [place for place in changed if place.side])
    removed = []
    for place in changed:
        if place.is_removed and not place.side:
            removed.append(place)
        elif not place.side or place.address is INSIDE:
            _put(holder, place)
    if removed:
        _remove(holder, removed)


def _put(holder: Place, place: Place) -> None:
    try:
        if place.address is INSIDE:
            place.seen = None
            holder.value[:] = place.seen = place.value.encode()
        else:
            holder.kind.put(holder.value, place.address, place.value)
    except Error as error:
        raise error.within(place.steps) from None


def _remove(holder: Place, places: list[Place]) -> None:
    if isinstance(holder.value, list | bytearray) and len(places) > 1:
        # The kind says whether an element can be removed at all.
        last = max(places, key=lambda place: place.address)
        _remove_one(holder, last)
        gone = {place.address for place in places if place is not last}
        holder.value[:] = [item for at, item in enumerate(holder.value) if at not in gone]
    else:
        for place in sorted(places, key=_position, reverse=True):
            _remove_one(holder, place)
    for place in places:
        holder.kept.pop(place.address, None)
    if isinstance(holder.value, list | bytearray) or getattr(holder.kind, "is_sequence", False):
        gone, length = {place.address for place in places}, max(map(_position, holder.kept.values()), default=0) + 1
        holder.renumber({old: new for new, old in enumerate(at for at in range(length) if at not in gone)})
        holder.seen = len(holder.value) if type(holder.value) is list else None


def _remove_one(holder: Place, place: Place) -> None:
    with within(place.steps):
        holder.kind.remove(holder.value, place.address)


def _store_entries(holder: Place, places: list[Place]) -> None:
    entries, new_keys = stored_entries(holder.value), {}
    for place in places:
        side, stored = place.address
        if place.is_removed and side == VALUE and stored in entries and not place.spelled.startswith("[#"):
            discard_stored(holder.value, stored)
        elif place.is_removed:
            entries.pop(stored, None)
        elif side == KEY:
            new_keys[stored] = freeze(key_kind_of(holder.value).check(place.value))
        elif stored in entries:
            entries[stored] = place.kind.check(place.value) if type(place.value) is Opaque else place.value
    if new_keys:
        old_keys = list(holder.value)
        keys = [new_keys.get(stored, key) for stored, key in zip(entries, old_keys, strict=True)]
        with within(holder.steps):
            refuse_collisions(key_kind_of(holder.value), old_keys, keys)
        replace_entries(holder.value, keep_repeats(keys, entries.values()))
        for place in holder.kept.values():
            if place.side and place.address[1] in new_keys:
                place.address = place.side, new_keys[place.address[1]]
        holder.kept, holder.seen = {place.address: place for place in holder.kept.values()}, None


def _position(place: Place) -> int:
    address = place.address
    return address.position if isinstance(address, Entry) else address if isinstance(address, int) else 0
