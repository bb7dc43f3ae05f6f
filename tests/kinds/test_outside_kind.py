"""A kind from outside the library is one class, and works wherever the built-in ones do."""

from uuid import UUID

import structops as so
from tests.checks import read_exactly
from tests.gvas import UE54, fstr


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
