"""A kind from outside the library is one class, and works wherever the built-in ones do."""

import zlib
from typing import Annotated
from uuid import UUID

import pytest

import structops as so
from structops.config import copy_objects, paste_objects
from structops.net.replication.protocol import protocol_of
from tests.checks import read_exactly
from tests.gvas import UE54, UE427, fstr, pack


class GuidText(so.Kind[UUID], tag="GuidTextProperty"):
    def zero(self):
        return UUID(int=0)

    def check(self, value):
        try:
            return value if isinstance(value, UUID) else UUID(str(value))
        except ValueError:
            raise self.needs("a UUID", value) from None

    def read(self, ar):
        return UUID(ar.string())

    def write(self, ar, value):
        ar.string(self.check(value).hex)

    def strategy(self, st, depth):
        return st.uuids()

    def to_json(self, value, out):
        return str(value)


def test_an_outside_kind_reads_edits_and_writes():
    def build(number):
        data = fstr(UUID(int=number).hex)
        return UE54.save(
            UE54.prop("Id", "GuidTextProperty", data), UE54.map("M", "GuidTextProperty", "GuidTextProperty", data * 2)
        )

    save = read_exactly(build(1))
    assert save == {"Id": UUID(int=1), "M": {UUID(int=1): UUID(int=1)}}
    for path in ("Id", "M[#0].key", "M[#0].value"):
        save.set_at(path, str(UUID(int=2)))
    assert save.to_bytes() == build(2)


class Pair(so.Kind[tuple]):
    """Two values of the type `of`."""

    def __init__(self, type_name, site):
        super().__init__(type_name, site)
        self.part = site.plain(self.of)
        self.parts = [self.part]

    def map_parts(self, value, function, into):
        return tuple(function(f"[{index}]", self.part, item, into.part) for index, item in enumerate(value))

    def zero(self):
        return self.part.zero(), self.part.zero()

    def check(self, value):
        return tuple(map(self.part.check, value))

    def read(self, ar):
        return self.part.read(ar), self.part.read(ar)

    def write(self, ar, value):
        for item in value:
            self.part.write(ar, item)

    def identical(self, a, b, flags):
        return all(self.part.identical(*pair, flags) for pair in zip(a, b, strict=True))

    def strategy(self, st, depth):
        return st.tuples(*[self.part.strategy(st, depth)] * 2)

    def to_json(self, value, out):
        return [self.part.to_json(item, out) for item in value]

    def from_json(self, data):
        return tuple(map(self.part.from_json, data))

    def children(self, value):
        return ((f"[{index}]", self.part, item) for index, item in enumerate(value))

    def export_text(self, value, default, flags):
        items = (self.part.export_text(item, None, flags | so.PortFlags.DELIMITED) for item in value)
        return f"({','.join(items)})"

    def import_text(self, cursor, current, flags):
        return tuple(self.part.import_text(cursor, None, flags | so.PortFlags.DELIMITED) for _ in cursor.items())


class Segment(Pair, tag="SegmentProperty"):
    of = "StructProperty(Vector)"


class Ends(Pair, tag="EndsProperty"):
    of = "ObjectProperty"


class Rope(so.Object, path="/Script/Test.Rope"):
    ends: Annotated[tuple, so.As("EndsProperty")] = so.prop(replicated=True)


def test_the_parts_of_an_outside_kind_are_rewritten_for_another_engine():
    numbers = 1, 2, 3, 0.1, 5, 6
    save = so.read_save(UE54.save(UE54.prop("Path", "SegmentProperty", pack("6d", *numbers))))
    with pytest.raises(so.EncodeError, match=r"Path: doubles lose digits"):
        save.for_engine("4.27")
    rounded = save.for_engine("4.27", lenient=True, report=(report := []))
    assert UE427.prop("Path", "SegmentProperty", pack("6f", *numbers)) in rounded.to_bytes()
    assert [change.path for change in report] == ["Path[1]"]


def test_references_in_the_parts_of_an_outside_kind_lead_to_what_is_pasted():
    with so.Heap():
        rope = Rope()
        rope.ends = (f"/Script/Test.Rope'{so.identity_of(rope).path}'", "/Game/Pole.Pole")
        [pasted] = paste_objects(copy_objects(rope))
        assert so.identity_of(pasted).path in pasted.ends[0]
        assert pasted.ends[1] == "/Game/Pole.Pole"


def test_the_parts_of_an_outside_kind_are_in_the_fingerprint():
    assert protocol_of(Rope).fingerprints == [("Rope", zlib.crc32(b";ends:EndsProperty<ObjectProperty>"))]
