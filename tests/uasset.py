"""Builds packages and .usmap files byte by byte, from the format's description and with no code from the library."""

import zlib
from collections import defaultdict

from blake3 import blake3

from tests.gvas import EDITOR, counted, fstr, guid, i32, pack

MAGIC = pack("I", 0x9E2A83C1)
NO_GUID = i32(0)
# The legacy, UE4 and UE5 versions.
VERSIONS = {"4.27": (-7, 522, 0), "5.1": (-8, 522, 1008), "5.4": (-8, 522, 1012), "5.6": (-9, 522, 1017)}


def name_hashes(text):
    crc = 0
    for byte in text.encode().upper():
        entry = ((crc ^ byte) & 255) << 24
        for _ in range(8):
            entry = (entry << 1 ^ (0x04C11DB7 if entry >> 31 else 0)) & 0xFFFFFFFF
        crc = crc >> 8 ^ entry
    return pack("HH", crc & 0xFFFF, zlib.crc32(text.encode("utf-32-le")) & 0xFFFF)


class Package:
    """Collects names, imports and exports. A cooked one states no version, and has a .uexp."""

    def __init__(self, engine, path="/Game/Sample", *, cooked=False, tagged=True, custom=None):
        self.engine, self.path, self.cooked, self.tagged = engine, path, cooked, tagged
        self.legacy, self.ue4, self.ue5 = VERSIONS[engine]
        self.custom = {} if cooked else {EDITOR: 40} | (custom or {})
        self.names, self.imports, self.exports, self.bulk = ["None"], [], [], b""
        self.names_in_bodies, self.soft_paths, self.soft_packages = None, [], []
        self.real = "d" if self.ue5 else "f"

    def name(self, *texts):
        self.names += [text for text in dict.fromkeys(texts) if text not in self.names]
        return b"".join(i32(self.names.index(text), 0) for text in texts)

    def use(self, path, cls="/Script/CoreUObject.Class"):
        """The reference to an import."""
        package, _, name = path.partition(".")
        outer = self.use(package, "/Script/CoreUObject.Package") if name else 0
        entry = self.name(*cls.split(".")) + i32(outer) + self.name(name or package)
        entry += self.name("None") * (not self.cooked) + i32(0) * (self.ue5 >= 1003)
        self.imports += [entry] * (entry not in self.imports)
        return -1 - self.imports.index(entry)

    def _tree(self, tree):
        name, *params = (tree,) if isinstance(tree, str) else tree
        return self.name(name) + i32(len(params)) + b"".join(map(self._tree, params))

    def prop(self, name, tree, value=b"", *, truth=0, flags=0):
        if self.ue5 >= 1012:
            return self.name(name) + self._tree(tree) + pack("iB", len(value), flags | truth << 4) + value
        type_name, *params = (tree,) if isinstance(tree, str) else tree
        named = [param if isinstance(param, str) else param[0] for param in params]
        extras = {"StructProperty": bytes(16), "BoolProperty": bytes([truth])}.get(type_name, b"")
        named = named[:1] if type_name == "EnumProperty" else named
        tag = self.name(name, type_name) + i32(len(value), 0) + self.name(*named) + extras
        return tag + b"\0" + value

    def int(self, name, value):
        return self.prop(name, "IntProperty", i32(value))

    def str(self, name, value):
        return self.prop(name, "StrProperty", fstr(value))

    def ref(self, name, index):
        return self.prop(name, "ObjectProperty", i32(index))

    def soft(self, name, package, asset):
        """Listed in the header too, where the editor would do so."""
        value = self.name(package, asset) + i32(0) if self.ue5 >= 1007 else self.name(f"{package}.{asset}") + i32(0)
        self.soft_packages += [self.name(package)] * (not self.cooked)
        if self.ue5 >= 1008 and not self.cooked:
            self.soft_paths.append(value)
            value = i32(len(self.soft_paths) - 1)
        return self.prop(name, "SoftObjectProperty", value)

    def vector(self, name, *values):
        tree = "StructProperty", ("Vector" if len(values) == 3 else "Vector2D", "/Script/CoreUObject")
        return self.prop(name, tree, pack(f"{len(values)}{self.real}", *values), flags=8)

    def struct(self, name, struct_name, *properties):
        return self.prop(name, ("StructProperty", (struct_name, "/Script/Game")), self.listed(*properties))

    def listed(self, *properties):
        return b"".join(properties) + self.name("None")

    def export(self, name, cls, *properties, tail=NO_GUID, outer=0, template=0, parent=0, flags=1):
        """`tail` may be a function of its own offset in the file. Returns the reference to the export."""
        script = b"\0" * (self.ue5 >= 1011) + self.listed(*properties) if self.tagged else b"".join(properties)
        head = i32(self.use(cls) if isinstance(cls, str) else cls, parent, template, outer)
        self.exports.append((head + self.name(name) + i32(flags), script, tail, not outer))
        return len(self.exports)

    def _export_entry(self, head, script, size, offset, is_asset):
        entry = head + pack("qq", size, offset) + i32(0, 0, 0) + (i32(0) if self.ue5 else bytes(16))
        entry += i32(0, 1, is_asset) + i32(0) * bool(self.ue5) + i32(0 if self.cooked else -1, 0, 0, 0, 0)
        return entry + pack("qq", 0, len(script)) * (self.ue5 >= 1010 and self.tagged)

    def _summary(self, at, digest):
        ue5, editor = self.ue5, not self.cooked
        data = MAGIC + i32(self.legacy, 864 * editor, self.ue4 * editor) + i32(ue5 * editor) * bool(ue5) + i32(0)
        data += (digest + i32(at["bodies"])) * (ue5 >= 1016)
        data += counted(*(guid(key) + i32(number) for key, number in self.custom.items()))
        data += i32(at["bodies"]) * (ue5 < 1016) + fstr(self.path if ue5 else "None")
        data += pack("I", self.cooked << 31 | (not self.tagged) << 13) + i32(len(self.names), at["names"])
        data += i32(len(self.soft_paths), at["soft paths"]) * (ue5 >= 1008) + fstr("0" * 32) * editor + i32(0, 0)
        data += i32(len(self.exports), at["exports"], len(self.imports), at["imports"])
        data += i32(0, at["depends"], 0, at["depends"], 0) * (ue5 >= 1015) + i32(at["depends"])
        data += i32(len(self.soft_packages), at["soft packages"] * bool(self.soft_packages), 0)
        data += i32(at["thumbnails"] * editor) + guid() * ((ue5 < 1016) + editor)
        data += counted(i32(len(self.exports), len(self.names)))
        data += (pack("3HI", *(int(part) * editor for part in self.engine.split(".")), 0, 0) + fstr("")) * 2
        data += i32(0, 0, 0, 0, at["registry"]) + pack("q", at["bulk"]) + i32(0, 0)
        data += i32(1, at["preload"]) if self.cooked else i32(-1, at["bodies"])
        return (
            data + (i32(self.names_in_bodies or len(self.names)) + pack("q", -1)) * bool(ue5) + i32(0) * (ue5 >= 1009)
        )

    def _sections(self, at):
        entries, bodies, offset = [], b"", at["bodies"]
        for head, script, tail, is_asset in self.exports:
            start = offset + len(bodies)
            body = script + (tail(start + len(script)) if callable(tail) else tail)
            entries.append(self._export_entry(head, script, len(body), start, is_asset))
            bodies += body
        if self.cooked:  # The first export has the one dependency: the first import.
            cut = len(entries[0]) - 16 * (self.ue5 >= 1010 and self.tagged) - 4
            entries[0] = entries[0][:cut] + i32(1) + entries[0][cut + 4 :]
        bits = i32(len(self.imports), (1 << len(self.imports)) - 1, len(self.soft_packages))
        bits += i32(0) * bool(self.soft_packages) + i32(0) * (self.ue5 >= 1013)
        return {
            "names": b"".join(fstr(text) + name_hashes(text) for text in self.names),
            "soft paths": b"".join(self.soft_paths),
            "imports": b"".join(self.imports),
            "exports": b"".join(entries),
            "depends": i32(0) * len(self.exports),
            "soft packages": b"".join(self.soft_packages),
            "images": i32(0, 0, 0) * (not self.cooked),
            "thumbnails": counted(fstr("Sample", "Sample") + i32(at["images"])) * (not self.cooked),
            "registry": i32(0) if self.cooked else pack("qi", at["registry"] + 12, 0) + bits,
            "preload": i32(-1) * self.cooked,
            "bodies": bodies,
            "bulk": self.bulk + MAGIC,
        }

    def files(self):
        """The .uasset, and the .uexp or None."""
        at = defaultdict(int)
        position = len(self._summary(at, bytes(20)))
        for section, data in self._sections(at).items():
            at[section], position = position, position + len(data)
        rest = b"".join(self._sections(at).values())
        hashed = self._summary(at, bytes(20)) + (rest[:-4] if self.cooked else rest)
        data = self._summary(at, blake3(hashed).digest(20)) + rest
        return (data[: at["bodies"]], data[at["bodies"] :]) if self.cooked else (data, None)


def fragment(skip, values, *, zeros=False, last=True):
    return pack("H", skip | zeros << 7 | last << 8 | values << 9)


_CODES = {"Byte": 0, "Bool": 1, "Int": 2, "Float": 3, "Object": 4, "Name": 5, "Array": 8, "Struct": 9, "Str": 10}


def usmap(structs, enums, version=4, method=0, pack_with=bytes):
    """`structs` maps a name to a parent and properties. A type is a word, or a tuple of one and its operand."""
    names = []

    def name(text):
        names.extend([text] * (text is not None and text not in names))
        return i32(-1 if text is None else names.index(text))

    def type_of(tree):
        word, operand = (tree, None) if isinstance(tree, str) else tree
        if word == "Enum":
            return bytes([26, 0]) + name(operand)
        return bytes([_CODES[word]]) + (b"" if not operand else type_of(operand) if word == "Array" else name(operand))

    def enum(label, entries):
        listed = (pack("q", value) * (version >= 4) + name(entry) for value, entry in enumerate(entries))
        return name(label) + pack("H" if version >= 3 else "B", len(entries)) + b"".join(listed)

    def struct(label, parent, properties):
        listed = (
            pack("HB", slot, 1) + name(one) + type_of(tree) for slot, (one, tree) in enumerate(properties.items())
        )
        return name(label) + name(parent) + pack("HH", len(properties), len(properties)) + b"".join(listed)

    body = counted(*(enum(*item) for item in enums.items()))
    body += counted(*(struct(label, *rest) for label, rest in structs.items()))
    body = counted(*(pack("H" if version >= 2 else "B", len(text)) + text.encode() for text in names)) + body
    stored = pack_with(body)
    return pack("HB", 0x30C4, version) + i32(0) * (version >= 1) + pack("BII", method, len(stored), len(body)) + stored
