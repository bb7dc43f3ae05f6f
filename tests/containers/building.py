"""A small game in corpora/Game. `python -m tests.containers.building` writes it if it is missing.

Its Zen packages and script objects are built byte by byte. The containers around them come from the library's writers,
which the tests hold to real files and to another reader.
"""

from archives.containers.city_hash import city_hash, name_id
from archives.containers.container_header import StoreEntry, encode_container_header
from archives.containers.iostore_writer import Chunk, encode_iostore
from archives.containers.pak_index import PakVersion
from archives.containers.pak_writer import pak_pieces
from tests.gvas import counted, i32, pack
from tests.packages.samples import ITEMS, mappings, unversioned_item
from tests.samples import CORPORA
from tests.uasset import MAGIC, NO_GUID, fragment

GAME = CORPORA / "Game"
NULL = 2**64 - 1
PACKAGE, SCRIPT_OBJECTS, CONTAINER_HEADER = 1, 5, 6
SCRIPTS = [
    "/Script/Engine.DataTable",
    "/Script/Engine.Default__DataTable",
    "/Script/Game.ItemRow",
    "/Script/Game.Chest",
]
SETTINGS = b"[/Script/Game.Shop]\r\nDiscount=0.1\r\n"


def script(path):
    return 1 << 62 | name_id(path.replace(".", "/")) & 2**62 - 1


def name_batch(names):
    texts = [name.encode() for name in names]
    hashes = b"".join(pack("Q", city_hash(text.lower())) for text in texts)
    lengths = b"".join(len(text).to_bytes(2) for text in texts)
    return i32(len(texts)) + (pack("IQ", sum(map(len, texts)), 0xC1640000) + hashes + lengths + b"".join(texts)) * bool(
        texts
    )


def zen(path, names, imports, cls, body):
    """A package of UE 5.6 with one export, whose unversioned properties use only script objects."""
    names = [*names, asset := path.rpartition("/")[2], path]
    batch = name_batch(names)
    padding = -(60 + len(batch)) % 8
    first = 60 + len(batch) + 8 + padding + 8
    listed = b"".join(pack("Q", script(one)) for one in imports)
    export = pack("2Q2I5Q2I", 0, len(body), names.index(asset), 0, NULL, script(cls), NULL, NULL, name_id(asset), 11, 0)
    commands = first + len(listed) + len(export)
    offsets = i32(first, first, first + len(listed), commands, commands + 16, commands + 36, commands + 36)
    summary = pack("6I", 0, commands + 40, len(names) - 1, 0, 0x80002200, 0) + offsets + i32(commands, commands)
    tables = listed + export + i32(0, 0, 0, 1) + i32(-1, 0, 0, 0, 0) + i32(0)
    return summary + batch + pack("Q", padding) + bytes(padding) + pack("q", 0) + tables + body + MAGIC


def zen_items(rows=ITEMS):
    listed = [i32(at, 0) + unversioned_item(*values) for at, (_, *values) in enumerate(rows)]
    body = fragment(0, 1) + i32(-2) + NO_GUID + counted(*listed)
    imports = ["/Script/Engine.DataTable", "/Script/Game.ItemRow", "/Script/Engine", "/Script/Game"]
    return zen("/Game/Data/DT_Items", [row[0] for row in rows], imports, imports[0], body)


def zen_chest(name="Chest", gold=100):
    body = fragment(0, 1) + i32(gold) + NO_GUID
    return zen(f"/Game/Props/{name}", [], ["/Script/Game.Chest", "/Script/Game"], "/Script/Game.Chest", body)


def chunk_id(number, kind):
    return pack("Q3xB", number, kind)


def iostore(name, packages):
    """The .utoc and the .ucas of packages by their names."""
    chunks = [
        Chunk(chunk_id(name_id(path), PACKAGE), f"Game/Content{path.removeprefix('/Game')}.uasset", data)
        for path, data in packages.items()
    ]
    header = encode_container_header(5, name_id(name), {name_id(path): StoreEntry() for path in packages})
    toc, cas = encode_iostore(
        [*chunks, Chunk(chunk_id(name_id(name), CONTAINER_HEADER), None, header)], 8, name_id(name)
    )
    return {f"{name}.utoc": toc, f"{name}.ucas": cas}


def global_container():
    paths = sorted({*SCRIPTS, *(path.partition(".")[0] for path in SCRIPTS)})
    rows = [
        pack("2I3Q", 2 << 30 | at, 0, script(path), script(path.partition(".")[0]) if "." in path else NULL, NULL)
        for at, path in enumerate(paths)
    ]
    data = name_batch([path.rpartition(".")[2] for path in paths]) + counted(*rows)
    toc, cas = encode_iostore([Chunk(chunk_id(0, SCRIPT_OBJECTS), None, data)], 8, NULL)
    return {"global.utoc": toc, "global.ucas": cas}


def pak(files, version=11, mount_point="../../../", **options):
    contents = {path: lambda data=data: [data] for path, data in files.items()}
    return b"".join(pak_pieces(contents, PakVersion(version), mount_point, **options))


def game_files():
    packages = {"/Game/Data/DT_Items": zen_items(), "/Game/Props/Chest": zen_chest()}
    paks = iostore("Game-Windows", packages) | global_container()
    paks["Game-Windows.pak"] = pak({"Game/Config/DefaultGame.ini": SETTINGS})
    return {f"Content/Paks/{name}": data for name, data in paks.items()} | {
        "Game.usmap": mappings(),
        "structops.toml": b'engine = "5.6"\nusmap = "Game.usmap"\n',
    }


if __name__ == "__main__":
    for name, data in game_files().items():
        if not (path := GAME / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
