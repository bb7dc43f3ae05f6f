"""Work on a Palworld world, by structops and by palworld-save-tools with its type hints and no custom decoders."""

import hashlib
from pathlib import Path
from typing import Any

import msgspec
from palworld_save_tools.gvas import GvasFile
from palworld_save_tools.palsav import compress_gvas_to_sav, decompress_sav_to_gvas
from palworld_save_tools.paltypes import PALWORLD_TYPE_HINTS

from benchmarks.case import Case
from structops import Bag, Map, read_save

_NEW_ID = "A_much_longer_id_than_it_had"
# The properties that are maps or lead to them. To search the whole tree would take as long as to decode it.
_MAPS: dict[str, Any] = {
    "worldSaveData": {
        "BaseCampSaveData": {"ModuleMap": {}},
        "CharacterContainerSaveData": {},
        "CharacterSaveParameterMap": {},
        "EnemyCampSaveData": {"EnemyCampStatusMap": {}},
        "FoliageGridSaveDataMap": {"ModelMap": {"InstanceDataMap": {}}},
        "GroupSaveDataMap": {},
        "ItemContainerSaveData": {},
        "MapObjectSaveData": {"ConcreteModel": {"ModuleMap": {}}, "Model": {"EffectMap": {}}},
        "MapObjectSpawnerInStageSaveData": {"SpawnerDataMapByLevelObjectInstanceId": {"ItemMap": {}}},
        "WorkSaveData": {"WorkAssignMap": {}},
    }
}


def _payload(file: Path) -> bytes:
    return bytes(decompress_sav_to_gvas(file.read_bytes())[0])


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _theirs(payload: bytes) -> Any:
    return GvasFile.read(payload, PALWORLD_TYPE_HINTS, {})


def _our_properties(value: Any) -> int:
    """Fails on anything that has been put off, which is of another class or a map that is still two lists."""
    if isinstance(value, Map):
        assert value._lists is None
        return sum(_our_properties(part) for side in value._as_lists() for part in side)
    if isinstance(value, Bag):
        assert type(value).__name__ in ("Bag", "FrozenBag", "SaveGame")
        return len(value._values) + sum(map(_our_properties, value._values))
    assert type(value).__name__ not in ("Deferred", "Opaque")
    return sum(map(_our_properties, value)) if isinstance(value, list) else 0


def _their_properties(value: Any) -> int:
    if isinstance(value, dict):
        return str(value.get("type")).endswith("Property") + sum(map(_their_properties, value.values()))
    return sum(map(_their_properties, value)) if isinstance(value, list) else 0


def _our_edit(data: bytes) -> Any:
    save = read_save(data)
    save["worldSaveData"]["MapObjectSaveData"][7]["MapObjectId"] = _NEW_ID
    return save


def _their_edit(payload: bytes) -> bytes:
    save = _theirs(payload)
    save.properties["worldSaveData"]["value"]["MapObjectSaveData"]["value"]["values"][7]["MapObjectId"]["value"] = (
        _NEW_ID
    )
    return bytes(save.write({}))


def decode(side: str, file: Path) -> Case:
    payload = _payload(file)
    if side == "peer":
        return Case(lambda: _theirs(payload), lambda save: _their_properties(save.properties))
    if side == "floor":
        packed = msgspec.msgpack.encode(read_save(payload)._node().to_json())
        return Case(lambda: msgspec.msgpack.decode(packed), lambda tree: None)
    return Case(lambda: _with_maps_used(payload), _our_properties)


def _with_maps_used(payload: bytes) -> Any:
    """A map may put off indexing its keys until it is first used, and that is part of decoding it."""
    save = read_save(payload, lazy=False)
    _use_maps([save], _MAPS)
    return save


def _use_maps(structs: list[Any], places: dict[str, Any]) -> None:
    for name, below in places.items():
        inside: list[Any] = []
        for value in [struct[name] for struct in structs if name in struct]:
            inside += value.values() if type(value) is Map else value if type(value) is list else [value]
        _use_maps(inside, below)


def encode(side: str, file: Path) -> Case:
    if side == "peer":
        theirs = _theirs(_payload(file))
        return Case(lambda: theirs.write({}), _digest)
    ours = read_save(_payload(file), lazy=False)
    if side == "floor":
        tree = ours._node().to_json()
        return Case(lambda: msgspec.msgpack.encode(tree), lambda packed: None)
    return Case(ours.payload, _digest)


def encode_used(side: str, file: Path) -> Case:
    if side == "peer":
        return encode(side, file)
    return Case(_with_maps_used(_payload(file)).payload, _digest)


def edit(side: str, file: Path) -> Case:
    payload = _payload(file)
    return Case(lambda: _their_edit(payload) if side == "peer" else _our_edit(payload).to_bytes(), _digest)


def edit_file(side: str, file: Path) -> Case:
    output = file.with_suffix(".edited")

    def theirs() -> None:
        payload, form = decompress_sav_to_gvas(file.read_bytes())
        output.write_bytes(compress_gvas_to_sav(_their_edit(payload), form))

    def ours() -> None:
        _our_edit(file.read_bytes()).write(output)

    return Case(theirs if side == "peer" else ours, lambda _: _digest(_payload(output)))
