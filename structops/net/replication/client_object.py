"""An object on a client: the states that may yet serve as baselines, and reading the updates of one packet."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from archives.bits.archive import BitReader
from archives.errors import Error, SchemaError, quote
from structops.classes.base import Struct
from structops.classes.functions.function import Function
from structops.core.port_flags import STRICT
from structops.net.replication import varints
from structops.net.replication.coders.scalars import read_id
from structops.net.replication.packets import WINDOW
from structops.net.replication.protocol import Protocol, State, Update, protocol_of
from structops.net.replication.references import References
from structops.reflection.heap import inner_object

if TYPE_CHECKING:
    from structops.net.replication.client import Client

_MOST_CLASSES = 1 << 16
_SENT_BY_HOOKS: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class Assignment(NamedTuple):
    net_object: ClientObject
    index_of_field: int
    value: Any
    mentioned: set[int]
    notifies: bool


class ClientObject:
    def __init__(self, client: Client, guid: int, protocol: Protocol, obj: Any = None) -> None:
        self.client = client
        self.guid = guid
        self.protocol = protocol
        self.obj = protocol.schema.new() if obj is None else obj
        # Whether it is a subobject that the client has made and named, and its outer's constructor has not.
        self.is_placed = False
        self.is_spawned = True
        # Oldest first. The last is the one that the object has.
        self.history: list[Update] = []
        # For each field that refers to objects, their ids.
        self.mentions: dict[int, set[int]] = {}

    def call(self, function: Function, arguments: list[Any]) -> None:
        self.client._call(self, function, arguments)

    @property
    def state(self) -> State:
        return self.history[-1].state if self.history else self.protocol.blank

    def remember(self, update: Update, base: Update | None) -> None:
        """The server never goes back to an older baseline, nor takes up one that has left its window."""
        newer = [one for one in self.history[-WINDOW:] if base is None or one.sequence > base.sequence]
        self.history = [*([base] if base else ()), *newer, update]

    def mentioning(self, guids: Collection[int]) -> set[int]:
        return {index for index, mentioned in self.mentions.items() if not mentioned.isdisjoint(guids)}

    def assignment(self, index: int, state: State, references: References) -> Assignment:
        field, kind, _ = member = self.protocol.members[index]
        current = getattr(self.obj, field.attribute)
        try:
            value = self.protocol.coder.parts[index].dequantize(state[index], current, references.afresh())
        except Error as error:
            raise error.within(self.protocol.schema.name + member.step) from error.__cause__
        if self.protocol.has_local_members[index]:
            _keep_local_members(value, current)
        _, rep_notify, always = field.replication
        notifies = bool(rep_notify) and (always or not _is_same(kind, value, current))
        return Assignment(self, index, value, references.mentioned, notifies)


def _keep_local_members(new: Any, old: Any) -> None:
    """A struct's unreflected members are the client's own, unless its net hook has been seen to send them."""
    if isinstance(new, list) and isinstance(old, list):
        pairs = list(zip(new, old, strict=False))
    elif isinstance(new, dict) and isinstance(old, dict):
        pairs = [(item, old.get(key)) for key, item in new.items()]
    elif isinstance(new, Struct) and type(old) is type(new):
        schema = new.__schema__
        sent = _SENT_BY_HOOKS.setdefault(schema, set())
        if "net_serialize" in schema.hooks or "net_delta_serialize" in schema.hooks:
            sent.update(name for name in schema.unreflected if getattr(new, name) != getattr(schema.cdo, name))
        vars(new).update(
            {name: vars(old)[name] for name in schema.unreflected if name not in sent and name in vars(old)}
        )
        pairs = [(getattr(new, name), getattr(old, name, None)) for name in schema.attributes]
    else:
        return
    for pair in pairs:
        _keep_local_members(*pair)


def _is_same(kind: Any, value: Any, current: Any) -> bool:
    try:
        return bool(kind.identical(value, current, STRICT))
    except Error:  # The client's own code has put something else there.
        return False


class PendingUpdates:
    """What a packet says about objects. Nothing here takes effect until the client applies it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.classes: dict[int, Protocol] = {}
        self.spawned: dict[int, ClientObject] = {}
        self.updates: dict[ClientObject, tuple[Update, Update | None]] = {}
        self.destroyed: list[int] = []
        # The outer and the name of each subobject that is spawned.
        self.places: dict[ClientObject, tuple[Any, str]] = {}
        self.assignments: list[Assignment] = []
        self.large = client._large

    def read_update(self, ar: BitReader, sequence: int, heard: int) -> None:
        start, guid, place = ar.position, read_id(ar), None
        if not guid:
            place, guid = self._read_place(ar), read_id(ar)
        net_object = self._client._net_object(guid)
        history, base, chosen = net_object.history if net_object else [], None, ar.position
        if ar.bit():
            base = next((update for update in reversed(history) if update.sequence <= heard), None)
            is_owner, is_spawn = bool(base and base.is_owner), False
        else:
            is_owner, age = ar.bit(), varints.read_count(ar)
            base = next((update for update in history if update.sequence == sequence - age), None) if age else None
            if is_spawn := not age:
                net_object = self._read_spawn(ar, guid, net_object, place)
        if net_object is None or not (base or is_spawn) or net_object in self.updates:
            raise ar.error(f"the update of object {guid} does not follow from any state that has arrived")
        if ar.trace:
            ar.trace.add(".id", start, chosen, guid)
            ar.trace.add(".class" if is_spawn else ".baseline", chosen, ar.position, None)
        protocol = net_object.protocol
        state = ar.labelled(f".{protocol.schema.name}", protocol.coder.read, base.state if base else protocol.blank)
        self.updates[net_object] = Update(sequence, state, is_owner), base

    def dequantize(self, references: References) -> None:
        """The fields that have changed, and those that refer to an object which has only now arrived."""
        waiting = [one for one in self._client._objects.values() if one.mentions] if self.spawned else []
        for net_object in {**self.updates, **dict.fromkeys(waiting)}:
            old = net_object.state
            new = self.updates[net_object][0].state if net_object in self.updates else old
            stale = net_object.mentioning(self.spawned) if waiting else ()
            for index, item in enumerate(new):
                if item is not None and (item != old[index] or index in stale):
                    self.assignments.append(net_object.assignment(index, new, references))

    def _read_place(self, ar: BitReader) -> tuple[Any, str]:
        outer, name = self._client._object_at(read_id(ar)), varints.read_text(ar)
        if outer is None or not re.fullmatch("[^./:][^.:]*", name):
            raise ar.error(f"the subobject {quote(name)} has no outer that has arrived, or no valid name")
        return outer, name

    def _read_spawn(
        self, ar: BitReader, guid: int, known: ClientObject | None, place: tuple[Any, str] | None
    ) -> ClientObject:
        client, number = self._client, varints.read_count(ar, 2)
        if ar.bit():
            path, theirs = varints.read_text(ar), [ar.u32() for _ in varints.each_listed(ar)]
            if path not in client._declared:
                cause = f"the server has spawned a {quote(path)}, which the client was not given"
                raise SchemaError(cause, offset=ar.error(cause).offset)
            self.classes[number] = protocol_of(client._declared[path])
            self.classes[number].check_against(theirs)
        protocol = self.classes.get(number) or client._classes.get(number)
        if not guid or protocol is None or number >= _MOST_CLASSES or (known and known.protocol is not protocol):
            raise ar.error(f"object {guid} cannot be of class {number}")
        if known is None:
            # As in the engine, a subobject that its outer's constructor has made is found by its name.
            made = place and inner_object(*place)
            is_free = type(made) is protocol.schema.cls and not client._guid_of(made)
            is_free = is_free and not any(one.obj is made for one in self.places)
            with client._heap:
                known = self.spawned[guid] = ClientObject(client, guid, protocol, made if is_free else None)
            known.is_placed = bool(place) and not is_free
        if place:
            outer = place[0]
            while outer is not None:
                if outer is known.obj:
                    raise ar.error(f"object {guid} cannot be inside itself")
                outers = (to for one, (to, _) in self.places.items() if one.obj is outer)
                outer = next(outers, outer.__identity__.outer)
            self.places[known] = place
        return known
