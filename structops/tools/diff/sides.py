"""A change as people read it: its place, and the value on each side."""

from archives.io.json_text import dump_json
from structops.core.opaque import Opaque
from structops.documents.base import counted, first_difference
from structops.tools.diff.changes import RawChange
from structops.tools.display import shown, shown_decoded
from structops.tools.walk import label

_BYTES_SHOWN = 16


def shown_sides(change: RawChange) -> tuple[str, str | None, str | None]:
    found, old, new = change.difference(), change.old, change.new
    place = label(found.path, found.area)
    if not (old and new):
        key = getattr(change.route[-1], "key", None) if found.path.endswith("].value") else None
        value = shown_decoded(next(filter(None, (old, new)))) + ("" if key is None else f" (key {dump_json(key)})")
        return (place, value, None) if old else (place, None, value)
    if found.old_type:
        return place, f"{shown(old)} ({found.old_type})", f"{shown(new)} ({found.new_type})"
    a, b = (value.data if isinstance(value, Opaque) else value for value in (old.value, new.value))
    if isinstance(a, bytes | bytearray) and isinstance(b, bytes | bytearray):
        return place, *_bytes_changed(bytes(a), bytes(b))
    if found.area == "versions":
        return place, _only_in(old.value, new.value), _only_in(new.value, old.value)
    return place, shown(old), shown(new)


def _only_in(ours: str, theirs: str) -> str:
    parts = [part for part in ours.split(", ") if part not in theirs.split(", ")]
    return ", ".join(parts[:4]) + (f" and {len(parts) - 4} more" if len(parts) > 4 else "") or "none"


def _bytes_changed(old: bytes, new: bytes) -> tuple[str, str]:
    start = first_difference(old, new) or 0
    same_end = first_difference(old[start:][::-1], new[start:][::-1]) or 0
    parts = [data[start : len(data) - same_end] for data in (old, new)]
    before, after = (part[:_BYTES_SHOWN].hex() + "..." * (len(part) > _BYTES_SHOWN) or "nothing" for part in parts)
    size = counted(len(new), "byte") if len(old) == len(new) else f"{len(old):,} -> {counted(len(new), 'byte')}"
    return f"{size}, at offset {start}: {before}", after
