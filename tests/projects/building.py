"""A small project, built byte by byte: a Blueprint, its child, a level with an instance, and a data asset."""

from pathlib import Path

from tests.gvas import i32
from tests.uasset import NO_GUID, Package

BLUEPRINT = "/Script/Engine.BlueprintGeneratedClass"
HEADER = """
USTRUCT() struct FLoot { UPROPERTY() FString Title; UPROPERTY() int32 Price = 5; };
UCLASS() class URules : public UDataAsset { UPROPERTY() int32 Limit = 3; UPROPERTY() URules* Next; };
UCLASS() class ULock : public UActorComponent { UPROPERTY() int32 Pins; UPROPERTY() int32 Tries; };
UCLASS() class AChest : public AActor {
    UPROPERTY() int32 Gold; UPROPERTY() int32 Gems; UPROPERTY() FLoot Best;
    UPROPERTY() URules* Rules; UPROPERTY() ULock* Lock; UPROPERTY() TSoftObjectPtr<UObject> Icon;
};
"""


def write(file, data):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(data.encode() if isinstance(data, str) else data.files()[0])


def redirects(root, *lines):
    write(root / "Config/DefaultEngine.ini", "\n".join(["[CoreRedirects]", *(f"+{line}" for line in lines)]))


def rules(engine, path, *more, cls="/Script/Demo.Rules", **numbers):
    """Each of `more` makes a property from the package."""
    ue = Package(engine, path)
    values = [*(ue.int(name, number) for name, number in numbers.items()), *(make(ue) for make in more)]
    ue.export(path.rpartition("/")[2], cls, *values)
    return ue


def reference(path, cls="/Script/Demo.Rules"):
    return lambda ue: ue.ref("Next", ue.use(path, cls))


def redirector(engine, path, to):
    ue = Package(engine, path)
    tail = NO_GUID + i32(ue.use(to, "/Script/Demo.Rules"))
    ue.export(path.rpartition("/")[2], "/Script/CoreUObject.ObjectRedirector", tail=tail)
    return ue


def blueprint(engine, name, parent, values, lock):
    ue = Package(engine, f"/Game/{name}")
    cls = ue.export(f"{name}_C", BLUEPRINT, parent=ue.use(parent, *[BLUEPRINT] * parent.endswith("_C")))
    default = ue.export(f"Default__{name}_C", cls, *values(ue), ue.ref("Lock", 3), tail=b"", flags=0x31)
    ue.export("Lock", "/Script/Demo.Lock", *(ue.int(*pair) for pair in lock.items()), outer=default)
    return ue


def project(root, engine="5.4"):
    def base(ue):
        best = ue.struct("Best", "Loot", ue.str("Title", "Key"), ue.int("Price", 1))
        return ue.int("Gold", 100), best, ue.ref("Rules", ue.use("/Extra/Hard.Hard", "/Script/Demo.Rules"))

    def child(ue):
        return ue.int("Gems", 7), ue.struct("Best", "Loot", ue.int("Price", 900))

    town = Package(engine, "/Game/Maps/Town")
    world = town.export("Town", "/Script/Engine.World")
    town.export("Chest_A", town.use("/Game/Big.Big_C", BLUEPRINT), town.int("Gold", 1), outer=world)
    files = {
        "Demo.uproject": "{}",
        "Source/Demo/Demo.Build.cs": "",
        "Source/Demo/Chest.h": HEADER,
        "Content/Base.uasset": blueprint(engine, "Base", "/Script/Demo.Chest", base, {"Pins": 4}),
        "Content/Big.uasset": blueprint(engine, "Big", "/Game/Base.Base_C", child, {"Tries": 2}),
        "Content/Maps/Town.umap": town,
        "Plugins/Group/Folder/Extra.uplugin": "{}",
        "Plugins/Group/Folder/Content/Hard.uasset": rules(engine, "/Extra/Hard", Limit=9),
    }
    for name, data in files.items():
        write(root / name, data)
    return root
