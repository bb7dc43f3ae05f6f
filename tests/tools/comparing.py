"""Saves for the tests of find, diff, patch and replace, built with no code from the library."""

import random
import zlib

from tests.command import run as run
from tests.gvas import UE427, counted, enum_of, fstr, guid, i32, native, pack, struct_of, tagged

HOST, OTHER = "0" * 31 + "1", "0123456789ABCDEF0011223344556677"


def blob(name, data, ue=UE427):
    return ue.prop(name, ("ArrayProperty", "ByteProperty"), i32(len(data)) + data)


def items(*pairs, ue=UE427):
    elements = (tagged(ue.prop("Id", "NameProperty", fstr(name)), ue.int("Count", count)) for name, count in pairs)
    return ue.array("Items", struct_of("Item"), *elements)


def world(owner=HOST, name="Bo", raw=HOST, ue=UE427):
    """A player in every place that can hold one. `raw` is its id where the bytes are undecoded."""
    id_ = guid(owner)
    key = tagged(ue.native("Player", "Guid", id_), ue.int("Slot", 1))
    inside = tagged(ue.str("Nick", name), ue.native("Owner", "Guid", id_))
    hyphenated = "-".join(owner[a:b] for a, b in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))
    body = ue.body(
        ue.native("Host", "Guid", id_),
        ue.native("Seats", "Guid", id_),
        ue.prop("Seats", native("Guid"), id_, slot=2, flags=8),
        ue.str("Twice", name),
        ue.str("Twice", name),
        ue.map("ById", native("Guid"), "StrProperty", guid("A" * 32) + fstr("Al"), id_ + fstr(name), flags=8),
        ue.map("ByKey", struct_of("Key"), "IntProperty", key + i32(5837964)),
        ue.map("ByName", "NameProperty", "IntProperty", fstr(name) + i32(1), fstr("Cy") + i32(2)),
        ue.set("Admins", native("Guid"), id_, removed=[id_], flags=8),
        ue.str("Folder", f"Players/{owner}.sav"),
        ue.str("Url", f"{{{hyphenated}}}"),
        ue.prop("Title", "TextProperty", pack("Ib", 8, 0) + fstr("", "KEY", name)),
        ue.prop("OnJoin", "MulticastInlineDelegateProperty", counted(fstr("/Game/Map.Map:Door", name))),
        blob("Nested", inside + b"\xff" + guid(raw), ue),
        blob("Packed", zlib.compress(inside), ue),
        blob("Record", b"\xee" * 4 + guid(raw) + fstr("Bo"), ue),
        ue.native("Odd", "GameStruct", b"\xfe\xfd" + guid(raw), package="/Script/Game"),
    )
    return ue.header() + body + b"own" + guid(raw)


class Generator:
    """Saves of one random schema. Two with nearby `variant`s share most values, and differ in every way."""

    def __init__(self, ue, seed, variant):
        self.ue, self.seed, self.noise = ue, seed, random.Random(f"{seed} {variant}")

    def save(self):
        return self.ue.header() + self.ue.control + self.struct("", 0) + bytes(4) + b"x" * self.pick("end", [0, 2])

    def pick(self, place, choices, change=0.12):
        return (self.noise if self.noise.random() < change else random.Random(f"{self.seed}{place}")).choice(choices)

    def places(self, place):
        kept = [at for at in range(6) if self.pick(f"{place}?{at}", [True, True, False])]
        if self.noise.random() < 0.2:
            self.noise.shuffle(kept)
        return kept

    def struct(self, place, depth):
        properties = [self.property(f"P{at}", f"{place}.{at}", depth) for at in self.places(place)]
        return tagged(self.ue.int("Id", self.pick(f"{place}id", range(1000))), *properties)

    def single(self, place):
        ue = self.ue
        return [
            ("IntProperty", lambda at: i32(self.pick(at, range(4)))),
            ("Int64Property", lambda at: pack("q", self.pick(at, [0, 1, 2**62 + 1]))),
            ("FloatProperty", lambda at: pack("I", self.pick(at, [0, 1 << 31, 0x7FC00000, 0x7FC00001, 0x3DCCCCCD]))),
            ("DoubleProperty", lambda at: pack("d", self.pick(at, [0.0, -0.0, 1.0, 1.2345678901234567e20]))),
            ("StrProperty", lambda at: fstr(self.pick(at, ["", "a", "A", "half \ud83d", "日本"]))),
            (enum_of("EMode"), lambda at: fstr(self.pick(at, ["EMode::A", "EMode::B"]))),
            (native("Vector"), lambda at: ue.reals(*(self.pick(f"{at}{axis}", [0.0, -0.0, 2.5]) for axis in "xyz"))),
            (native("Guid"), lambda at: guid(self.pick(at, [OTHER, "C1" * 16]))),
            (
                "TextProperty",
                lambda at: self.pick(at, [pack("Ibi", 0, -1, 0), *(pack("Ib", 0, 0) + fstr("", "K", t) for t in "ab")]),
            ),
        ][self.pick(f"{place}type", range(9), 0.03)]

    def property(self, name, place, depth):
        ue, (tree, make) = self.ue, self.single(place)
        flags, some = 8 * (tree[0] == "StructProperty"), self.places(f"{place}[]")
        match self.pick(f"{place}form", range(13 if depth < 2 else 8), 0.03):
            case 0:
                return ue.prop(name, tree, make(place), flags=flags)
            case 1:
                return ue.array(name, tree, *(make(f"{place}{at}") for at in some), flags=flags)
            case 2:
                return b"".join(ue.prop(name, tree, make(f"{place}{at}"), slot=at, flags=flags) for at in some[:2])
            case 3:
                return b"".join(ue.int(name, self.pick(f"{place}{at}", range(3))) for at in some[:3])
            case 4:
                removed = [fstr("Gone")] * self.pick(f"{place}gone", [0, 1])
                return ue.set(name, "NameProperty", *(fstr(f"N{at}") for at in some), removed=removed)
            case 5:
                return ue.map(name, "IntProperty", tree, *(i32(at) + make(f"{place}{at}") for at in some), flags=flags)
            case 6:
                return ue.native(name, "Mystery", bytes([255, self.pick(place, range(3))]), package="/Script/Game")
            case 7:
                return ue.prop(name, "BoolProperty", truth=self.pick(place, [0, 1]))
            case 8:
                return ue.prop(name, struct_of("Inner"), self.struct(place, depth + 1))
            case 9:
                return ue.array(
                    name, struct_of("Inner"), *(self.struct(f"{place}[{at}]", depth + 1) for at in some[:3])
                )
            case 10:
                entries = (tagged(ue.int("K", at)) + self.struct(f"{place}[{at}]", depth + 1) for at in some[:3])
                return ue.map(name, struct_of("Key"), struct_of("Inner"), *entries)
            case 11:
                return ue.set(name, struct_of("Key"), *(tagged(ue.int("K", at)) for at in some))
        return blob(name, self.struct(place, depth + 1) + b"\xff" * self.pick(f"{place}tail", [0, 3]), ue)
