"""The sample packages in corpora/. `python -m tests.packages.samples` writes those that are missing."""

import structops as so
from tests.gvas import counted, enum_of, fstr, i32, pack
from tests.samples import CORPORA
from tests.uasset import NO_GUID, Package, fragment, usmap

CONTENT, GOLDEN = CORPORA / "Content", CORPORA / "package-json-v1"
ITEMS = [("Sword", "Long sword", 150, 3.5, "Rare"), ("Potion", "+5 health", 20, 0.25, "Common")]
RARITIES = ["Common", "Rare", "Epic"]
STRUCTS = {
    "DataTable": ("Object", {"RowStruct": "Object"}),
    "ItemRow": (None, {"Title": "Str", "Price": "Int", "Weight": "Float", "Rarity": ("Enum", "ERarity")}),
    "Actor": ("Object", {"bHidden": "Bool", "Tags": ("Array", "Name")}),
    "Chest": ("Actor", {"Gold": "Int", "Best": ("Struct", "ItemRow"), "Mesh": "Object"}),
}


def mappings(**options):
    return usmap(STRUCTS, {"ERarity": RARITIES}, **options)


def item_properties(ue, title, price, weight, rarity):
    return (
        ue.str("Title", title),
        ue.int("Price", price),
        ue.prop("Weight", "FloatProperty", pack("f", weight)),
        ue.prop("Rarity", enum_of("ERarity"), ue.name(f"ERarity::{rarity}")),
    )


def unversioned_item(title, price, weight, rarity):
    values = fstr(title) + pack("if", price, weight)
    if rarity == "Common":  # A zero is a bit in the mask.
        return fragment(0, 4, zeros=True) + bytes([0b1000]) + values
    return fragment(0, 4) + values + bytes([RARITIES.index(rarity)])


def items(engine="5.4", rows=ITEMS, **options):
    ue = Package(engine, "/Game/DT_Items", **options)
    row_struct = ue.use("/Script/Game.ItemRow", "/Script/CoreUObject.ScriptStruct")
    if ue.tagged:
        listed = [ue.name(name) + ue.listed(*item_properties(ue, *values)) for name, *values in rows]
        properties = ue.ref("RowStruct", row_struct)
    else:
        listed = [ue.name(name) + unversioned_item(*values) for name, *values in rows]
        properties = fragment(0, 1) + i32(row_struct)
    ue.export("DT_Items", "/Script/Engine.DataTable", properties, tail=NO_GUID + counted(*listed))
    return ue.files()


def chest(engine="5.6", **options):
    """A Blueprint class with its defaults, and an instance that overrides some."""
    ue = Package(engine, "/Game/BP_Chest", **options)
    cls = ue.export("BP_Chest_C", "/Script/Engine.BlueprintGeneratedClass", parent=ue.use("/Script/Game.Chest"))
    best = ue.struct("Best", "ItemRow", ue.str("Title", "Rusty key"), ue.int("Price", 1))
    mesh = ue.ref("Mesh", ue.use("/Game/Meshes/Box.Box", "/Script/Engine.StaticMesh"))
    ue.export("Default__BP_Chest_C", cls, ue.int("Gold", 100), best, mesh, tail=i32(0) * bool(ue.ue5), flags=0x31)
    ue.export("BigChest", cls, ue.struct("Best", "ItemRow", ue.int("Price", 900)), tail=NO_GUID + b"its own bytes")
    return ue.files()


def mantle():
    ue = Package("5.1", "/Game/MS_High")
    values = ue.vector("StartRelativeLocation", -60, 0, -180), ue.vector("ReferenceHeight", 120, 190)
    ue.export("MS_High", "/Script/ALS.AlsMantlingSettings", *values, ue.vector("StartTime", 0.5, 0))
    return ue.files()


SAMPLES = {
    CONTENT / "DT_Items.uasset": items,
    CONTENT / "BP_Chest.uasset": chest,
    CONTENT / "MS_High.uasset": mantle,
    CORPORA / "Cooked" / "DT_Items.uasset": lambda: items("5.6", cooked=True, tagged=False),
}


def golden_json(path):
    return GOLDEN / f"{path.parent.name}-{path.stem}.json"


def read_sample(path):
    return so.read_package(path, engine="5.6" if path.parent.name == "Cooked" else None, usmap=mappings())


if __name__ == "__main__":
    wanted = {CORPORA / "Cooked" / "Game.usmap": mappings}
    for path, build in SAMPLES.items():
        wanted[path], wanted[path.with_suffix(".uexp")] = (lambda b=build: b()[0]), (lambda b=build: b()[1])
        wanted[golden_json(path)] = lambda path=path: so.package_to_json(read_sample(path)).encode()
    for path, make in wanted.items():
        if not path.exists() and (data := make()):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)
