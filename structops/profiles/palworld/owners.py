"""Whose each creature is."""

from collections.abc import Iterator, Mapping
from typing import Any

from archives.guid import Guid
from structops.core.bag import Bag
from structops.core.node import Node
from structops.core.paths import PathError
from structops.core.tagged_struct import kind_of_bag

_NOBODY = Guid("0" * 32)


def creatures_of_others(properties: Bag, player: Guid) -> set[Guid]:
    """The instance ids of the creatures that are filed under this player's id, but are another player's."""
    return {
        handle["InstanceId"]
        for handle, creature in _filed_under(properties, player)
        if _owner(creature) not in (_NOBODY, player)
    }


def _owner(creature: Mapping[str, Any]) -> Guid:
    """One that works at a base has no owner, and counts as its last one's."""
    earlier = creature.get("OldOwnerPlayerUIds")
    owners = [*(earlier if isinstance(earlier, list | tuple) else ()), creature.get("OwnerPlayerUId")]
    return next((one for one in reversed(owners) if isinstance(one, Guid) and one != _NOBODY), _NOBODY)


def _filed_under(properties: Bag, player: Guid) -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    for handle, holder, steps in _entries(properties):
        if isinstance(handle, Bag) and handle.get("PlayerUId") == player and isinstance(handle.get("InstanceId"), Guid):
            try:
                creature = Node(kind_of_bag(holder, "Entry"), holder).find([*steps]).value
            except PathError:
                continue
            if isinstance(creature, Bag):
                yield handle, creature


def _entries(properties: Bag) -> Iterator[tuple[Any, Bag, tuple[str, ...]]]:
    """A world has a map of characters, and a storage file an array of them."""
    world, stored = properties.get("worldSaveData"), properties.get("SaveParameterArray")
    characters = world.get("CharacterSaveParameterMap") if isinstance(world, Bag) else None
    for handle, entry in characters.items() if isinstance(characters, Mapping) else ():
        if isinstance(entry, Bag):
            yield handle, entry, ("RawData", "SaveParameter")
    for entry in stored if isinstance(stored, list) else ():
        if isinstance(entry, Bag):
            yield entry.get("InstanceId"), entry, ("SaveParameter",)
