"""The engine's versions, as fields of a game's own header."""

from archives.memory import Reader
from archives.save_header import HEADERLESS, SaveHeader
from archives.versions import ENGINES, EngineVersion, Versions
from structops.core.bag import Bag
from structops.profiles.fields import GUID, INT, STRING, UINT16, UINT32, Fields

UE4_VERSIONS, UE5_VERSIONS = range(400, 600), range(1000, 1100)


def package_versions(fields: Fields) -> None:
    """FPackageFileVersion, which UE4 stores as one number."""
    if (ue4 := fields.value("UE4Version", INT)) not in UE4_VERSIONS:
        raise fields.error(f"{ue4} is not a UE4 package version")
    if fields.present("UE5Version", lambda ar: ar.i32() in UE5_VERSIONS):
        fields.value("UE5Version", INT)


def has_package_versions(ar: Reader) -> bool:
    return ar.i32() in UE4_VERSIONS and ar.i32() in UE5_VERSIONS


def engine_version(fields: Fields) -> None:
    fields.struct("Engine", "EngineVersion").values(
        Major=UINT16, Minor=UINT16, Patch=UINT16, Changelist=UINT32, Branch=STRING
    )


def custom_versions(fields: Fields) -> None:
    for entry in fields.each("CustomVersions", "CustomVersion"):
        entry.values(Key=GUID, Version=INT)


def header_from(stated: Bag) -> SaveHeader:
    """From the fields above. If the file lists no custom versions, they are those of the stock engine."""
    ue4, ue5 = stated["UE4Version"], stated.get("UE5Version", 0)
    engine = EngineVersion(*stated["Engine"].values()) if "Engine" in stated else EngineVersion()
    if "CustomVersions" in stated:
        custom = {entry["Key"]: entry["Version"] for entry in stated["CustomVersions"]}
    elif (name := f"{engine.major}.{engine.minor}") in ENGINES:
        custom = dict(Versions.of_engine(name).custom)
    else:
        custom = dict(stock_versions(ue4, ue5).custom)
    return SaveHeader(HEADERLESS, ue4, ue5, engine, tuple(custom.items()), None)


def stock_versions(ue4: int, ue5: int) -> Versions:
    """Those of the first engine that has the latest package versions up to these."""
    earlier = [one for one in map(Versions.of_engine, ENGINES) if (one.ue4, one.ue5) <= (ue4, ue5)]
    return max(earlier, key=lambda one: (one.ue4, one.ue5), default=Versions(ue4, ue5, custom={}))
