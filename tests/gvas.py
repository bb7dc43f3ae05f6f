"""Builds save files byte by byte, from the format's description and with no code from the library.

Tests compare the library with these bytes, so a mistake that it makes in both directions cannot hide.
"""

import struct

EDITOR = "E4B068EDF49442E9A231DA0B2E46BB41"
FORTNITE_MAIN = "601D1886AC644F84AA16D3DE0DEAC7D6"
UE5_RELEASE = "D89B5E4224BD4D468412ACA8DF641779"
INSTANCED = "E21E1CAAAF47425E89BF6AD44C44A8BB"
SOME_GUID = "0123456789ABCDEF0011223344556677"


def pack(codes, *values):
    return struct.pack("<" + codes, *values)


def i32(*values):
    return pack(f"{len(values)}i", *values)


def narrow(data):
    return i32(len(data) + 1) + data + b"\0"


def wide(text):
    units = text.encode("utf-16-le", "surrogatepass") + b"\0\0"
    return i32(-len(units) // 2) + units


def fstr(*texts):
    return b"".join(i32(0) if not text else narrow(text.encode()) if text.isascii() else wide(text) for text in texts)


def guid(digits=SOME_GUID):
    return pack("4I", *(int(digits[at : at + 8], 16) for at in range(0, 32, 8)))


def counted(*elements):
    return i32(len(elements)) + b"".join(elements)


NONE = fstr("None")


def tagged(*properties):
    return b"".join(properties) + NONE


def struct_of(name, package="/Script/Game"):
    return ("StructProperty", (name, package))


def native(name, package="/Script/CoreUObject"):
    return struct_of(name, package)


def enum_of(name):
    return ("EnumProperty", (name, "/Script/Game"), "ByteProperty")


def _node(tree):
    return (tree,) if isinstance(tree, str) else tree


def _tree(tree):
    name, *params = _node(tree)
    return fstr(name) + i32(len(params)) + b"".join(map(_tree, params))


class Engine:
    """Writes tags as one engine version does. A type is a name, or a tuple of a name and its parameters."""

    def __init__(self, major, minor, ue4, ue5=0, custom=None):
        self.major, self.minor, self.ue4, self.ue5, self.custom = major, minor, ue4, ue5, custom
        self.complete = ue5 >= 1012
        self.real = "d" if ue5 >= 1004 else "f"
        self.control = b"\0" if ue5 >= 1011 else b""

    def __str__(self):
        return f"{self.major}.{self.minor}"

    def reals(self, *values):
        return pack(f"{len(values)}{self.real}", *values)

    def header(self, save_class="/Script/Game.Save"):
        version = 3 if self.ue5 else 1 if self.custom is None else 2
        data = b"GVAS" + i32(version, self.ue4) + (i32(self.ue5) if self.ue5 else b"")
        data += pack("3HI", self.major, self.minor, 0, 0) + fstr("Sample")
        if self.custom is not None:
            data += i32(3) + counted(*(guid(key) + i32(number) for key, number in self.custom.items()))
        return data + fstr(save_class)

    def body(self, *properties):
        return self.control + tagged(*properties) + bytes(4)

    def save(self, *properties, save_class="/Script/Game.Save"):
        return self.header(save_class) + self.body(*properties)

    def prop(self, name, tree, value=b"", *, slot=0, prop_guid=None, truth=0, flags=0, extension=b"", struct_guid=None):
        type_name, *params = _node(tree)
        if self.complete:
            flags |= bool(slot) | (2 if prop_guid else 0) | (4 if extension else 0) | (0x10 if truth else 0)
            tag = fstr(name) + _tree(tree) + pack("iB", len(value), flags) + (i32(slot) if slot else b"")
            return tag + (guid(prop_guid) if prop_guid else b"") + extension + value
        tag = fstr(name, type_name) + i32(len(value), slot)
        names = [_node(param)[0] for param in params]
        if type_name == "StructProperty":
            tag += fstr(names[0]) + guid(struct_guid or "0" * 32)
        elif type_name in ("ByteProperty", "EnumProperty"):
            tag += fstr(names[0] if names else "None")
        elif type_name == "BoolProperty":
            tag += bytes([truth])
        elif type_name in ("ArrayProperty", "OptionalProperty") or self.ue4 >= 509:
            tag += fstr(*names)
        if self.ue4 >= 503:
            tag += b"\1" + guid(prop_guid) if prop_guid else b"\0"
        return tag + (extension or self.control) + value

    def int(self, name, value, **options):
        return self.prop(name, "IntProperty", i32(value), **options)

    def str(self, name, value):
        return self.prop(name, "StrProperty", fstr(value))

    def struct(self, name, struct_name, *properties):
        return self.prop(name, struct_of(struct_name), tagged(*properties))

    def native(self, name, struct_name, value, package="/Script/CoreUObject"):
        return self.prop(name, native(struct_name, package), value, flags=8)

    def array(self, name, element, *values, inner_name=None, flags=0):
        data = b"".join(values)
        if _node(element)[0] == "StructProperty" and self.ue4 >= 500 and not self.complete:
            data = self.prop(inner_name or name, element, data)
        return self.prop(name, ("ArrayProperty", element), i32(len(values)) + data, flags=flags)

    def set(self, name, element, *values, removed=(), flags=0):
        return self.prop(name, ("SetProperty", element), counted(*removed) + counted(*values), flags=flags)

    def map(self, name, key, value, *entries, removed=(), flags=0):
        return self.prop(name, ("MapProperty", key, value), counted(*removed) + counted(*entries), flags=flags)


UE411 = Engine(4, 11, 498)
UE416 = Engine(4, 16, 513, custom={EDITOR: 17})
UE427 = Engine(4, 27, 522, custom={EDITOR: 40})
UE51 = Engine(5, 1, 522, 1008, {EDITOR: 40, UE5_RELEASE: 41})
# Between releases: extensions, but still the classic tag.
UE54_EARLY = Engine(5, 4, 522, 1011, {EDITOR: 40, UE5_RELEASE: 51, INSTANCED: 0})
UE54 = Engine(5, 4, 522, 1012, {EDITOR: 40, UE5_RELEASE: 51, INSTANCED: 0, FORTNITE_MAIN: 134})
UE56 = Engine(5, 6, 522, 1017, {EDITOR: 40, UE5_RELEASE: 56, INSTANCED: 0, FORTNITE_MAIN: 207})
MODERN = [UE427, UE51, UE54_EARLY, UE54, UE56]
