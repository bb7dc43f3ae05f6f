"""Where each value of a sound save lies, worked out from its values alone and with no code from salvage.

`python -m tests.tools.salvage.extents` cuts every real save at 90%, and counts what salvage gives back.
"""

import warnings
import zlib
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import structops as so
from archives.wrappers.recovery.unwrap import unwrap_damaged
from structops.core.tagged_struct import TaggedStruct
from structops.saves.payload import is_payload
from structops.tools.salvage.recover import salvage
from tests.corpus import MANIFEST, real_save


class Extent(NamedTuple):
    what: str
    start: int
    end: int
    data: bytes
    is_leaf: bool


def _encoded(kind, value):
    if isinstance(value, so.Opaque):
        return value.data
    ar = kind.site.catalog.writer()
    kind.write(ar, value)
    return bytes(ar)


def _parts(kind, value, start, end, path):
    """The step, sort, kind, value, offset and own bytes of each part."""
    if isinstance(value, so.Opaque):
        return
    if isinstance(kind, TaggedStruct):
        for tag, item in value._entries():
            data = b"" if tag.is_bool else _encoded(tag.kind, item)
            what = "property" if path else "top-level property"
            yield f".{tag.name}:{tag.slot}", what, tag.kind, item, start, len(tag.blank), data
            start += len(tag.blank) + len(data)
    elif hasattr(kind, "parts") and isinstance(value, list | so.Map | so.Set) and "Optional" not in kind.type.name:
        is_map = isinstance(value, Mapping)
        keys = [_encoded(kind.parts[0], key) if is_map else b"" for key in value]
        items = list(value.values() if is_map else value)
        encoded = [_encoded(kind.parts[-1], item) for item in items]
        start = end - sum(map(len, keys + encoded))
        for index, (key, item, data) in enumerate(zip(keys, items, encoded, strict=True)):
            yield f"[{key.hex() if is_map else index}]", "element", kind.parts[-1], item, start, len(key), data
            start += len(key) + len(data)


def extents(save):
    """Every property, element and entry at any depth, by a path in which a map's key is its bytes."""
    payload, found = save.payload(), {}

    def visit(kind, value, start, end, path):
        count = 0
        for step, what, inner, item, offset, head, data in _parts(kind, value, start, end, path):
            stop, count = offset + head + len(data), count + 1
            assert payload[offset + head : stop] == data
            is_leaf = not visit(inner, item, offset + head, stop, path + step)
            found[path + step] = Extent(what, offset, stop, data or payload[offset:stop], is_leaf)
        return count

    visit(save._node().kind, save, save._envelope.frame.properties_offset, len(payload), "")
    return found


def unpacked_size(cut):
    """How much of the payload a cut-off file holds. Only for Oodle is that the library's own answer."""
    if cut[8:11] == b"PlZ":
        once = zlib.decompressobj().decompress(cut[12:])
        return len(zlib.decompressobj().decompress(once) if cut[11:12] == b"2" else once)
    return len(cut if is_payload(cut) else unwrap_damaged(cut, is_payload, lambda data: True).payload)


def compare_after_cut(data, share=0.9):
    """How many values lie wholly before the cut, and the paths of those that are missing and of any invented."""
    cut = data[: int(len(data) * share)]
    before, size = extents(so.read_save(data)), unpacked_size(cut)
    whole = {path: extent for path, extent in before.items() if extent.end <= size}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", so.RepackWarning)
            after = extents(so.read_save(salvage(cut).save.to_bytes()))
    except so.DecodeError:
        after = {}
    missing = [path for path, extent in whole.items() if path not in after or after[path].data != extent.data]
    invented = [path for path in after if path not in before or before[path].start >= size]
    return Counter(extent.what for extent in whole.values()), missing, invented


if __name__ == "__main__":
    if not MANIFEST:
        raise SystemExit("the corpus of real files is absent; set STRUCTOPS_CORPUS")
    totals = Counter()
    for name in MANIFEST:
        counts, missing, invented = compare_after_cut(real_save(name).read_bytes())
        totals += counts + Counter({"saves": 1, "missing": len(missing), "invented": len(invented)})
        totals["saves with nothing whole"] += not counts
        if missing or invented:
            print(f"{name}: {len(missing)} missing {missing[:1]}, {len(invented)} invented {invented[:1]}")
    print({what: totals[what] for what in (*totals, "missing", "invented")})
