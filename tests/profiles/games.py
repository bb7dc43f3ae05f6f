"""Builds each game's files byte by byte, with no code from the library.

Each takes the `text` of one property, so a test can compare an edited file with the one that the game would write.
"""

import base64
import hashlib
import json
import zlib

from tests.gvas import UE51, UE56, UE427, counted, fstr, guid, i32, pack, tagged

LEVEL = "Persistent_Level"
BOX = f"{LEVEL}:PersistentLevel.Box_1"
IRON = "/Game/Desc_Iron.Desc_Iron_C"
SAVE_VERSION = "21043E2F13E61FD6513B9D513636A230"


def sized(data, code="i"):
    return pack(code, len(data)) + data


def chunks(data, version=2):
    packed = zlib.compress(data)
    mark = b"\x22" * 4 + pack("qB", 131072, 3) if version == 2 else bytes(4) + pack("q", 131072)
    return b"\xc1\x83\x2a\x9e" + mark + pack("4q", len(packed), len(data), len(packed), len(data)) + packed


def engine_version(major, minor):
    return pack("3HI", major, minor, 0, 0) + fstr("Sample")


# Satisfactory


def version_data(version):
    return i32(0, 522, 1017, 3) + engine_version(5, 6) + counted(guid(SAVE_VERSION) + i32(version))


def factory_rows(version):
    flags = i32(8) if version >= 49 else b""
    actor = i32(1) + fstr("/Game/Build_PowerLine.Build_PowerLine_C", LEVEL, BOX) + flags
    actor += i32(1) + pack("10f", 0, 0, 0, 1, 10, 20, 30, 1, 1, 1) + i32(0)
    return counted(actor, i32(0) + fstr("/Script/Game.Part", LEVEL, f"{BOX}.Part") + flags + fstr(BOX))


def factory_bodies(version, text, level=None, *, has_versions=True):
    ue = UE56 if version >= 53 else UE51 if version >= 37 else UE427
    state = (
        i32(1) + fstr("", "/Script/Game.State") + sized(tagged(ue.int("Ammo", 3))) if version >= 43 else fstr("", "")
    )
    item = ue.native("Item", "InventoryItem", fstr("", IRON) + state, "/Script/FactoryGame")
    actor = fstr("", "") + counted(fstr(LEVEL, f"{BOX}.Part")) + ue.body() + fstr(LEVEL, BOX, "Cell7", BOX)
    part = ue.body(ue.str("Text", text), ue.prop("Owner", "ObjectProperty", fstr(LEVEL, BOX)), item)
    before = i32(version, 0) if has_versions and (level or version) >= 38 else b""
    return counted(*(before + sized(body) + i32(0) * (has_versions and version >= 53) for body in (actor, part)))


def satisfactory(version, text, old=None):
    """`old` is the version of the objects in a level that the player has not been to since."""
    kind = {25: 8, 36: 10, 42: 13, 46: 13, 52: 14, 58: 14}[version]
    size = "q" if version >= 37 else "i"
    refs = counted(fstr(LEVEL, f"{LEVEL}:PersistentLevel.Slug"))
    if version < 29:
        body = factory_rows(version) + factory_bodies(version, text) + refs
    else:
        own = old if old and version >= 51 else version
        level = fstr("Cell7") + sized(factory_rows(own) + refs, size)
        level += sized(factory_bodies(old or version, "Far", own), size) + i32(own) * (version >= 51) + refs
        level += (i32(0) if old else i32(1) + version_data(version)) * (version >= 53)
        body = version_data(version) * (version >= 53)
        body += counted(fstr("MainGrid") + i32(12800, 7) + counted(fstr("Cell7") + i32(9))) * (version >= 38)
        body += counted(level) + sized(factory_rows(version), size) + sized(factory_bodies(version, text), size)
        body += (counted(fstr(LEVEL) + refs) if version >= 46 else refs) + counted()
    packed = chunks(sized(body, size), 2 if version >= 37 else 1)
    header = i32(kind, version, 1) + fstr("Slot") * (kind >= 14) + fstr(LEVEL, "?x", "Session") + pack("iqB", 60, 1, 0)
    header += i32(40) + fstr("") + i32(0) + fstr("Id") * (kind >= 10)
    return header + (i32(1, 1) + hashlib.md5(packed).digest() + i32(0)) * (kind >= 13) + packed


def blueprint(version, text):
    header = i32(2, version, 1, 4, 4, 4) + counted(fstr("", IRON) + i32(2)) + counted(fstr("", "/Game/Recipe.Recipe_C"))
    body = sized(factory_rows(version)) + sized(factory_bodies(version, text, has_versions=False))
    return header + version_data(version) * (version >= 53) + chunks(sized(body))


# SPUD


def chunk(letters, *parts):
    return letters.encode() + sized(b"".join(parts))


def spud_values(*values):
    offsets = [len(b"".join(filter(None, values[:at]))) if value else 0 for at, value in enumerate(values)]
    return counted(*map(i32, offsets)) + sized(b"".join(filter(None, values)))


def spud(text, *, is_dragonwilds):
    versions = i32(522, 1017) * is_dragonwilds
    names = ["Text", "Purse", "Gold", "Scores", "Absent", "Health", "Value", "Where", "Marks"]
    rows = [(0, -1, 30), (2, 1, 6), (3, -1, 0x1006), (4, -1, 6), (5, -1, 40), (7, -1, 20), (8, -1, 64)]
    definitions = [
        chunk("CDEF", fstr(name), pack("H", len(own)), *(pack("iiH", *row) for row in own))
        for name, own in [("/Script/Game.State", rows), ("/Script/Game.Health", [(6, -1, 8)])]
    ]
    meta = chunk(
        "META",
        chunk("VERS", i32(1)),
        chunk("CNIX", i32(2), fstr("/Script/Game.State", "/Script/Game.Health")),
        chunk("CLST", *(chunk("CDVE", b"\0", one) if is_dragonwilds else one for one in definitions)),
        chunk("PNIX", i32(len(names)), fstr(*names)),
    )
    code = "d" if is_dragonwilds else "f"
    health, marks = i32(1) + spud_values(pack("f", 0.5)), i32(0) + counted(fstr("Cave") + i32(2))
    values = spud_values(fstr(text), i32(5), pack("H", 2) + i32(7, 8), None, health, pack(f"3{code}", 1, 2, 3), marks)
    inside = chunk("CORA", sized(pack(f"HB19{code}", 1, 0, *range(19)))) + chunk("PROP", values)
    named = chunk("NOBJ", i32(0), fstr("State"), counted(i32(1)) * is_dragonwilds, versions, inside)
    more = (pack("6dB", *range(6), 1) + versions + counted()) * is_dragonwilds
    spawned = chunk("SPWN", i32(1), guid(), more, chunk("CUST", sized(b"own")))
    level = chunk(
        "LEVL",
        fstr("Town"),
        versions,
        meta,
        chunk("LATS", named),
        chunk("SATS", spawned),
        chunk("DATS", chunk("KILL", fstr("Door"))),
    )
    custom = chunk("CINF", i32(2), fstr("World", "Day"), spud_values(fstr("Home"), i32(3)))
    info = chunk("INFO", pack("H", 7 if is_dragonwilds else 4), versions, i32(0), b"\xff", i32(0), fstr("2025"), custom)
    shared = chunk("GLOB", fstr("Town"), meta, chunk("GOBS"), chunk("GLAI") * is_dragonwilds)
    return chunk("SAVE", info, shared, chunk("LVLS", level))


# Rama's save system


def rama(text, ue=UE51, unknown=b""):
    data = bytearray(i32(7, ue.ue4) + i32(ue.ue5) * bool(ue.ue5) + engine_version(ue.major, ue.minor) + i32(0) + b"\0")

    def ending(write):
        place = len(data)
        data.extend(bytes(8))
        write()
        data[place : place + 8] = pack("q", len(data))

    def block(values, after_count=b""):
        data.extend(pack("q", len(values)) + after_count)
        for name, value in values:
            data.extend(fstr(name))
            ending(lambda value=value: data.extend(value))

    def actor(values, pawn=b"", body=b"", rest=b""):
        data.extend(fstr("Cow_C", "/Game/Cow.Cow_C") + guid() + counted(fstr("Tag")) + fstr("PersistentLevel"))
        block([("RamaSave_SavePhysicsData", bytes([bool(body)]))])
        if rest:
            data.extend(rest)
            return
        block(values, pawn)
        if body:
            data.extend(i32(1, 2))
            ending(lambda: data.extend(i32(0, 1) + body))
        block([("Fuel", pack("d", 7.25)), ("Fuel", pack("d", 1.5))])

    data.extend(i32(3 + bool(unknown)))
    first = [("Text", fstr(text)), ("Gold", i32(5)), ("Hungry?", b"\1"), ("Stats", tagged(ue.int("Age", 2)))]
    ending(lambda: actor([*first, ("Friends", counted(fstr("Bo")))]))
    ending(lambda: actor([("Friends", counted())], pawn=i32(1) + ue.reals(1, 2, 3, 0, 90, 0) + i32(0)))
    ending(lambda: actor([], body=ue.reals(*range(13))))
    if unknown:
        ending(lambda: actor([], rest=unknown))
    return chunks(sized(bytes(data)))


# Names by index


class Indexed:
    """Classic tags whose names are indices into `names`, which gains those that it lacks."""

    def __init__(self, code, names):
        self.code, self.names = code, list(names)

    def name(self, text):
        self.names += [text] * (text not in self.names)
        return pack(self.code, self.names.index(text))

    def tag(self, name, type_name, value, inner=None):
        head = self.name(name) + self.name(type_name) + i32(len(value), 0)
        head += self.name(inner) + bytes(16 * (type_name == "StructProperty")) if inner else b""
        return head + b"\0" + value

    def structs(self, name, *values):
        inner = self.tag(name, "StructProperty", b"".join(value + self.name("None") for value in values), "Entry")
        ids = self.tag(
            "Keys", "ArrayProperty", i32(1) + self.tag("Keys", "StructProperty", guid(), "Guid"), "StructProperty"
        )
        return self.tag(name, "ArrayProperty", i32(len(values)) + inner, "StructProperty") + ids


KNOWN = ["None", "Text", "StrProperty", "Kind", "NameProperty", "Ore", "List", "ArrayProperty", "StructProperty"]
KNOWN += ["Entry", "Item", "ObjectProperty", "Blob", "PersistenceBlob", "Keys", "Seen", "Hero", "Guid"]


def remnant_archive(before, make, loaded=(), *, has_root_path=True):
    """`make` gives the first object's properties and its components."""
    ar = Indexed("H", KNOWN)
    properties, components = make(ar)
    data = i32(0) + sized(properties + ar.name("None") + bytes(4)) + (b"\1" + components if components else b"\0")
    data += b"".join(i32(index) + bytes(5) for index in range(1, len(loaded) + 2))
    hero = b"\0" + fstr("/Game/Hero.Hero_C") + pack("Hi", 0x8000 | KNOWN.index("Hero"), 2147480001) + i32(0)
    table = counted(b"\1" + fstr("/Game/Root.Root_C") * has_root_path, hero, *(b"\1" + fstr(path) for path in loaded))
    start = len(before) + 20
    offsets = pack("qIq", start + len(data) + len(table), 1, start + len(data))
    return before + offsets + data + table + counted(*map(fstr, ar.names))


def remnant(text, *, is_world, kind="Ore", items=("/Game/Gun.Gun_C",)):
    def character(ar):
        properties = ar.structs("List", ar.tag("Text", "StrProperty", fstr(text)))
        properties += ar.tag("Kind", "NameProperty", ar.name(kind)) + ar.tag(
            "Item", "ObjectProperty", i32(len(items) + 1)
        )
        variables = ar.name("Keys") + bytes(8) + counted(ar.name("Seen") + b"\1" + i32(1))
        return properties, counted(fstr("Variables") + sized(variables))

    if is_world:
        transform = pack("10d", *range(10))
        actors = [remnant_archive(before, character, items) for before in (i32(1) + transform, i32(0))]
        spawned = counted(pack("Q", 8) + transform + fstr("/Game/Door", "Door_C"))
        index = counted(pack("Qii", 7, 12, len(actors[0])), pack("Qii", 8, 12 + len(actors[0]), len(actors[1])))
        end = 12 + len(b"".join(actors))
        blob = i32(4, end + len(spawned), end) + b"".join(actors) + spawned + index + counted(pack("Q", 9))
    else:
        blob = remnant_archive(i32(522, 1009), character, items) + b"stale"
    header = bytes(8) + i32(9, 1, 522, 1009) + fstr("/Game/Save", "Save_C")
    image = remnant_archive(
        header, lambda ar: (ar.tag("Blob", "StructProperty", sized(blob), "PersistenceBlob"), b""), has_root_path=False
    )
    covered = i32(len(image)) + image[8:]
    return pack("I", zlib.crc32(covered)) + covered[:8] + chunks(i32(len(image) - 12) + image[12:])


ASTRONEER_VERSIONS = i32(35, 35)


def astroneer(text, kind="Ore", start=ASTRONEER_VERSIONS):
    ar = Indexed("i", ["", *KNOWN, IRON])
    properties = ar.structs("List", ar.tag("Text", "StrProperty", fstr(text)))
    properties += ar.tag("Kind", "NameProperty", ar.name(kind)) + ar.tag(
        "Item", "ObjectProperty", i32(-3) + ar.name(IRON)
    )
    properties += ar.name("None") + bytes(4)
    slots = counted(ar.name("Ore") + counted(i32(0)) + counted(b"\0") + counted(i32(0)))
    hero = fstr("/Game/Hero.Hero_C") + ar.name("Hero") + pack("IBi", 8, 2, -1) + sized(properties)
    part = fstr("/Script/Astro.SlotsComponent") + ar.name("Hero") + pack("IBiii", 0, 4, 0, 8, 8 + len(slots))
    world = counted(i32(0) + counted() + counted(ar.name("Keys") + i32(1)) + pack("10f", *range(10))) + counted(i32(0))
    body = counted(hero, part + ar.name("None") + bytes(4) + slots) + world + i32(2)
    payload = UE427.save(save_class="AstroSave") + start + pack("q", len(ar.names)) + fstr(*ar.names[1:]) + body
    return bytes.fromhex("BE40374AEE0B74A3") + i32(1, len(payload)) + zlib.compress(payload)


# Envelopes


def icarus(text, encoding="utf-8"):
    payload = tagged(UE427.str("Text", text))
    packed = zlib.compress(payload)
    blob = {"Key": "actors", "Hash": hashlib.sha1(payload).hexdigest(), "TotalLength": len(packed)}
    blob |= {
        "DataLength": len(packed),
        "UncompressedLength": len(payload),
        "BinaryBlob": base64.b64encode(packed).decode(),
    }
    document = {"ProspectInfo": {"LobbyName": 'Café {"Hash": 1}', "Hash": "its own"}, "ProspectBlob": blob}
    return json.dumps(document, indent="\t", ensure_ascii=False).replace("\n", "\r\n").encode(encoding)


def save_extension(text, ue=UE427, *, is_packed):
    header = i32(1, 2, ue.ue4) + i32(ue.ue5) * bool(ue.ue5) + engine_version(ue.major, ue.minor) + i32(3)
    header += counted(*(guid(key) + i32(number) for key, number in ue.custom.items()))
    data = sized(ue.body(ue.str("Text", text)) + b"records")
    info = fstr("/Script/SaveExtension.SlotInfo") + sized(ue.body(ue.str("Map", "Town")))
    return (
        header
        + info
        + fstr("/Script/SaveExtension.SlotData")
        + i32(is_packed)
        + (sized(chunks(data, 1)) if is_packed else data)
    )
