"""Rama's save system, a plugin: a list of actors, each with named values that have no types.

The payload is the unpacked data. Each block says where it ends, as an offset from just after the payload's length.
"""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Iterator

from archives.errors import DecodeError
from archives.memory import Reader
from archives.numbers import I32, I64
from archives.save_header import SaveHeader
from archives.strings import encode_string
from structops.profiles import untyped
from structops.profiles.engine_header import engine_version, header_from, package_versions
from structops.profiles.fields import BOOL, FLOAT, GUID, INT, INT64, STRING, STRINGS, VECTOR, Fields, is_text, scan
from structops.profiles.profile import Profile

_BASE = I32.size
# The plugin's own variables, whose types need no guessing.
_OWN_TYPES = {
    "RamaSave_PersistentActorUniqueID": GUID,
    "LoadedGameVersion": FLOAT,
    **dict.fromkeys(("RamaSave_SaveTags", "RamaSave_OwningActorVarsToSave", "RamaSave_ComponentVarsToSave"), STRINGS),
}
_OWN_BOOL = re.compile("RamaSave_|DestroyBeforeLoad")
# How many other values of one name are looked at, to tell the type of a zero.
_MOST_SAMPLED = 200

_Sample = Callable[[str], tuple[int, int] | None]


class Rama(Profile):
    name = "rama"
    description = "Rama's save system, a plugin: Ranch Simulator and others"
    note = untyped.NOTE

    def header_of(self, payload: bytes) -> SaveHeader | None:
        ar = Reader(payload)
        try:
            ar.i32()
            header = header_from(scan(_header, ar))
        except DecodeError:
            return None
        return header if header.engine.major in (4, 5) else None

    def serialize(self, fields: Fields, header: SaveHeader) -> None:
        sample = functools.cache(functools.partial(_sample, fields.ar))
        with fields.sized():
            _header(fields.struct("Header", "SaveHeader"))
            fields.value("StreamingLevels", STRINGS)
            if fields.ar.bit(not fields.loading and "SaveObject" in fields.bag):
                shared = fields.struct("SaveObject")
                shared.value("Class", STRING)
                with _ending_at_offset(shared):
                    _block(shared.struct("Properties"), sample)
            for actor in fields.each("Actors", "Actor"):
                with _ending_at_offset(actor):
                    _actor(actor, sample)


def _header(fields: Fields) -> None:
    if not 0 < fields.value("Version", INT) < 32:
        raise fields.error("the plugin has no such version")
    package_versions(fields)
    engine_version(fields)


@contextlib.contextmanager
def _ending_at_offset(fields: Fields) -> Iterator[None]:
    place = fields.ar.tell()
    with fields.up_to(fields.ar.i64() + _BASE):
        yield
    fields.patch(place, I64, fields.ar.tell() - _BASE)


def _actor(fields: Fields, sample: _Sample) -> None:
    fields.values(ClassName=STRING, Class=STRING, Guid=GUID, Tags=STRINGS, Level=STRING)
    _block(fields.struct("SaveComponent"), sample)
    is_pawn = fields.present("Pawn", lambda ar: not _fits(ar, 0) and _fits(ar, _pawn_size(ar)))
    if not is_pawn and fields.present("Data", lambda ar: not _fits(ar, 0)):
        _unknown(fields)
        return
    # A pawn's own fields stand between the count of its variables and the first of them.
    _block(fields.struct("Properties"), sample, lambda: _pawn(fields.struct("Pawn")) if is_pawn else None)
    if fields.present("Physics", _has_physics):
        _physics(fields.struct("Physics"))
    if fields.present("Components", lambda ar: ar.remaining):
        _block(fields.struct("Components"), sample)


def _unknown(fields: Fields) -> None:
    if fields.keep("Offset", INT64, fields.ar.tell) != fields.ar.tell():
        hint = "edits that keep each value's size are safe"
        raise fields.error("this actor's layout is not known and holds offsets, so it cannot be moved", hint)
    fields.rest()


def _pawn(fields: Fields) -> None:
    fields.flag("IsPlayer")
    fields.values(Velocity=VECTOR, ControlRotation="StructProperty(Rotator)", PlayerIndex=INT)


def _pawn_size(ar: Reader) -> int:
    return 6 * (8 if ar.versions.large_world_coordinates else 4) + 8


def _physics(fields: Fields) -> None:
    if not fields.flag("IsSaved"):
        return
    count = fields.ar.count(
        0 if fields.loading else len(fields.peek("Bodies", "ArrayProperty(StructProperty(Body))", []))
    )
    with _ending_at_offset(fields):
        for body in fields.each("Bodies", "Body", lambda _: count):
            if body.flag("IsSimulating"):
                body.values(Location=VECTOR, Rotation="StructProperty(Quat)")
                body.values(LinearVelocity=VECTOR, AngularVelocity=VECTOR)


def _block(fields: Fields, sample: _Sample, after_count: Callable[[], object] = lambda: None) -> None:
    ar = fields.ar
    given = [] if fields.loading else fields.take_all()
    count = ar.i64(len(given))
    after_count()
    for index in range(count):
        name = ar.string("" if fields.loading else given[index][0])
        with _ending_at_offset(fields):
            if fields.loading:
                _load_value(fields, name, sample)
            else:
                fields.write(*given[index])


def _load_value(fields: Fields, name: str, sample: _Sample) -> None:
    data = fields.ar.data[fields.ar.pos : fields.ar.end]
    known = [_OWN_TYPES[name]] if name in _OWN_TYPES else [BOOL] if len(data) == 1 and _OWN_BOOL.match(name) else []
    if not known and len(data) in (4, 8) and not any(data) and (span := sample(name)):
        types = untyped.likely_types(name, fields.ar.data[span[0] : span[1]])
        like = untyped.first_fit(fields, name, types, fields.ar.window(*span))
        known = [str(like[0].type)] if like else []
    untyped.load_first_fit(fields, name, itertools.chain(known, untyped.likely_types(name, data)))


def _sample(ar: Reader, name: str) -> tuple[int, int] | None:
    """Where the first value of this name is that is not all zeros."""
    stored, start = encode_string(name), 0
    for _ in range(_MOST_SAMPLED):
        found = ar.data.find(stored, start)
        if found < 0 or (start := found + len(stored) + I64.size) > len(ar.data):
            break
        end = I64.unpack(ar.data, start - I64.size) + _BASE
        if start < end <= len(ar.data) and any(memoryview(ar.data)[start:end]):
            return start, end
    return None


def _fits(start: Reader, pawn_size: int) -> bool:
    """Whether the rest of an actor has this many bytes of a pawn's."""
    ar = start.window(start.pos, start.end)
    try:
        count = ar.i64()
        ar.raw(pawn_size)
        _skip_values(ar, count)
        if _has_physics(ar) and ar.boolean():
            ar.count()
            _skip_to_end(ar)
        if ar.remaining:
            _skip_values(ar, ar.i64())
    except DecodeError:
        return False
    return not ar.remaining


def _has_physics(start: Reader) -> bool:
    ar = start.window(start.pos, start.end)
    try:
        _skip_values(ar, ar.i64())
    except DecodeError:
        return bool(start.remaining)
    return bool(ar.remaining)


def _skip_values(ar: Reader, count: int) -> None:
    if count < 0:
        raise DecodeError("a count is negative")
    for _ in range(count):
        if not is_text(ar):
            raise DecodeError("a value has no name")
        _skip_to_end(ar)


def _skip_to_end(ar: Reader) -> None:
    end = ar.i64() + _BASE
    ar.advance(end - ar.pos, "a block")
