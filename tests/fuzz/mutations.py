"""Seeded damage: what disks and editors do to files, and the values that parsers are worst at."""

import contextlib
import json
import re
import struct

_EDGES = (0, 1, 2, -1, -2, 255, 256, 65_535, 65_536, 2**24, 2**31 - 1, -(2**31))
_MARKS = (*"()[]{}\"',=\\;#.-+@!\r\n\t \0é\ufeff", "\\\\\n", "9" * 30, "1e999", "nan", "Begin Object", "End Object")
_JSON_VALUES = (None, True, 0, -1, 2**31, 2**70, 1.5, 1e300, "", "x", "None", "\ud800", "\0", [], {}, [[]], [None])
_WORD = re.compile(rb"[A-Za-z0-9_]{3,}")


def truncate(data, chance):
    return data[: chance.randrange(len(data))]


def corrupt(data, chance):
    """One to three injuries, which always leave other bytes than they were given."""
    damaged = bytearray(data)
    while damaged == data:
        for _ in range(chance.choice((1, 1, 1, 2, 3))):
            if damaged:
                _injure(damaged, chance)
    return bytes(damaged)


def _injure(data, chance):
    # Headers and tables are at the start, and would seldom be hit in a large file.
    at = chance.randrange(min(len(data), 2048) if chance.random() < 0.2 else len(data))
    size, elsewhere = chance.choice((1, 2, 4, 16, 64, 512)), chance.randrange(len(data))
    match chance.randrange(11):
        case 0 | 1:
            data[at] ^= 1 << chance.randrange(8)
        case 2:
            data[at] = chance.choice((0, 1, 2, 0x7F, 0x80, 0xFF, chance.randrange(256)))
        case 3:
            data[at : at + 4] = struct.pack("<i", chance.choice(_EDGES))
        case 4:
            data[at] = (data[at] + chance.choice((-4, -1, 1, 4))) % 256
        case 5:
            data[at : at + size] = chance.randbytes(len(data[at : at + size]))
        case 6:
            data[at : at + size] = bytes(len(data[at : at + size]))
        case 7:
            del data[at : at + size]
        case 8:
            data[at : at + chance.choice((0, size))] = data[elsewhere : elsewhere + size]
        case 9:
            data[at : at + chance.randrange(2)] = chance.choice(_MARKS).encode()
        case 10:
            word, other = _WORD.search(data, at), _WORD.search(data, elsewhere)
            if word and other:
                data[word.start() : word.end()] = other[0]


def mutate(data, chance):
    """Any damage. JSON mostly stays well formed, so that what reads it is reached."""
    if data[:1] in (b"{", b"[") and chance.random() < 0.8:
        with contextlib.suppress(ValueError, RecursionError):
            return _mutate_json(json.loads(data), chance)
    return (truncate if chance.random() < 0.05 else corrupt)(data or b"\0", chance)


def _mutate_json(document, chance):
    places = list(_places(document))
    if places:
        (owner, key), (other, other_key) = chance.choice(places), chance.choice(places)
        match chance.randrange(6):
            case 0:
                del owner[key]
            case 1:
                owner[key] = json.loads(json.dumps(other[other_key]))
            case 2 if isinstance(owner, dict):
                owner[corrupt(key.encode() or b"x", chance).decode(errors="replace")] = owner.pop(key)
            case 3 if isinstance(owner[key], str):
                owner[key] = corrupt(owner[key].encode() or b"x", chance).decode(errors="replace")
            case _:
                owner[key] = chance.choice(_JSON_VALUES)
    return json.dumps(document).encode()


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
