"""The client's end of a connection: its copies of the server's objects."""

import contextlib
import inspect
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from archives.bits.archive import BitReader
from archives.errors import SchemaError, suggest
from structops.classes.base import Object
from structops.classes.functions.function import Function, FunctionFlag
from structops.classes.introspection import declared_types
from structops.core.paths import PathError
from structops.net.replication import varints
from structops.net.replication.calls import Call, encode_call
from structops.net.replication.client_object import Assignment, ClientObject, PendingUpdates
from structops.net.replication.coders.scalars import read_id
from structops.net.replication.connection import Connection
from structops.net.replication.errors import CallError
from structops.net.replication.packets import Header
from structops.net.replication.protocol import Protocol, protocol_of
from structops.net.replication.references import References
from structops.net.replication.reliable import Inbox
from structops.reflection.heap import Heap, identity_of, place_object

O = TypeVar("O", bound=Object)  # noqa: E741


class Client(Connection):
    """Holds copies of the objects that a server replicates, of the classes, or the modules' classes, that it is given.

    `on_spawn` and `on_destroy` are called with each object. `resend_after` is as for `Server`. Without its link's
    `token`, a client belongs to the first link that it hears from.
    """

    def __init__(
        self,
        *classes: type[Object] | types.ModuleType,
        on_spawn: Callable[[Any], object] | None = None,
        on_destroy: Callable[[Any], object] | None = None,
        resend_after: int = 3,
        max_objects: int = 1 << 20,
        token: int | None = None,
    ) -> None:
        super().__init__(None, resend_after, References(self._guid_of, self._object_at))
        self._declared: dict[str, type] = {}
        for given in classes:
            is_module = isinstance(given, types.ModuleType)
            for cls in [one for one in declared_types(given) if issubclass(one, Object)] if is_module else [given]:
                path = protocol_of(cls).schema.path
                if self._declared.setdefault(path, protocol_of(cls).schema.cls) is not cls:
                    raise SchemaError(f"two of the client's classes have the path {path}")
        self._expected_token = token
        self._on_spawn = on_spawn
        self._on_destroy = on_destroy
        self._most_objects = max_objects
        self._heap = Heap.current()
        self._classes: dict[int, Protocol] = {}
        self._objects: dict[int, ClientObject] = {}
        self._arriving: dict[int, ClientObject] = {}
        self._large = Inbox()

    @property
    def objects(self) -> list[Any]:
        """The objects that have arrived, in the order that the server spawned them."""
        return [self._objects[guid].obj for guid in sorted(self._objects)]

    def find(self, cls: type[O], id: int | None = None) -> O:
        """The first object of a class, or the one with an id. A PathError, which is a KeyError, if there is none."""
        found = self.find_all(cls) if id is None else [self._object_at(id)]
        if not found or not isinstance(found[0], cls):
            present = {type(obj).__name__ for obj in self.objects}
            which = "" if id is None else f" with the id {id}"
            raise PathError(f"the client has no {cls.__name__}{which}", hint=suggest(cls.__name__, present))
        return found[0]

    def find_all(self, cls: type[O]) -> list[O]:
        """Every object of a class or its subclasses."""
        return [obj for obj in self.objects if isinstance(obj, cls)]

    def id_of(self, obj: Object) -> int:
        """An object's id, which is the same on the server."""
        if not (guid := self._guid_of(obj)):
            raise SchemaError(f"{identity_of(obj).path} is not one of this client's objects")
        return guid

    def owns(self, obj: Object) -> bool:
        """Whether the server has given this client an object, so that it may call its server RPCs."""
        return self._objects[self.id_of(obj)].history[-1].is_owner

    def _call(self, net_object: ClientObject, function: Function, arguments: list[Any]) -> None:
        if FunctionFlag.NET_SERVER not in function.flags:
            raise CallError(f"only the server may call {function}")
        if self._ending or self._objects.get(net_object.guid) is not net_object:
            raise CallError(f"{function} cannot be sent: {self.closed or 'its object has been destroyed'}")
        data = encode_call(net_object.guid, net_object.protocol, function, arguments, self._references)
        self._calls.add(Call(function.flags, data), self._part_size)

    @contextlib.contextmanager
    def _reading_objects(self, ar: BitReader, header: Header) -> Iterator[Any]:
        changes = PendingUpdates(self)
        self._arriving = changes.spawned
        try:
            for _ in varints.each_listed(ar):
                ar.labelled("update", changes.read_update, header.sequence, header.heard)
            parts = self._read_parts(ar, "part of a large update", None)
            changes.large, messages = self._large.taking(parts, ar.tell())
            for _, message in messages:
                inner = BitReader(message, package_map=self._references)
                changes.read_update(inner, sequence := varints.read_count(inner, 8), 0)
                for _ in varints.each_listed(inner) if inner.remaining else ():
                    changes.read_update(inner, sequence, 0)
            changes.destroyed = [ar.labelled("destroy", read_id) for _ in varints.each_listed(ar)]
            going = self._objects.keys() & changes.destroyed
            if len(self._objects) + len(changes.spawned) - len(going) > self._most_objects:
                raise ar.error(f"the server has spawned more than {self._most_objects} objects")
            changes.dequantize(self._references)
            yield changes if changes.updates or parts or changes.destroyed else None
        finally:
            self._arriving = {}

    @contextlib.contextmanager
    def _applying_objects(self, objects: Any) -> Iterator[None]:
        """Calls run after the updates, and before the destroys."""
        changes: PendingUpdates = objects or PendingUpdates(self)
        self._large = changes.large
        self._classes |= changes.classes
        self._objects |= changes.spawned
        for net_object, (update, base) in changes.updates.items():
            net_object.remember(update, base)
            identity_of(net_object.obj).net_object = net_object
        for guid in changes.destroyed:  # Its name may go to one that takes its place in the same packet.
            if (going := self._objects.get(guid)) and going.is_placed:
                identity_of(going.obj).forget()
        for net_object, (outer, name) in changes.places.items():
            place_object(self._heap, net_object.obj, name, outer, or_numbered=True)
        self._notify(_assign(changes.assignments))
        if self._on_spawn:
            for net_object in changes.spawned.values():
                self._handle("on_spawn", self._on_spawn, net_object.obj)
        yield
        self._destroy(changes.destroyed)

    def _destroy(self, guids: list[int]) -> None:
        gone = {guid: self._objects.pop(guid) for guid in guids if guid in self._objects}
        for net_object in [one for one in self._objects.values() if one.mentions] if gone else ():
            for index in net_object.mentioning(gone):
                self._handle(net_object.protocol.schema.name, self._unlink, net_object, index)
        for net_object in gone.values():
            net_object.is_spawned = False
            if self._on_destroy:
                self._handle("on_destroy", self._on_destroy, net_object.obj)

    def _unlink(self, net_object: ClientObject, index: int) -> None:
        self._notify(_assign([net_object.assignment(index, net_object.state, self._references)]))

    def _notify(self, notices: list[tuple[Any, str, Any]]) -> None:
        for obj, name, old in notices:
            method = getattr(obj, name)
            self._handle(f"{type(obj).__name__}.{name}", method, *([old] if _takes_argument(method) else []))

    def _net_object(self, guid: int) -> Any:
        return self._objects.get(guid) or self._arriving.get(guid)

    def _why_not(self, net_object: Any, function: Function) -> str | None:
        return "only a client may call it" if FunctionFlag.NET_SERVER in function.flags else None

    def _guid_of(self, obj: Any) -> int:
        found = identity_of(obj).net_object
        return found.guid if isinstance(found, ClientObject) and self._objects.get(found.guid) is found else 0

    def _object_at(self, guid: int) -> Any:
        net_object = self._net_object(guid)
        return net_object and net_object.obj


def _assign(assignments: list[Assignment]) -> list[tuple[Any, str, Any]]:
    """Gives the object, the method and the old value of each RepNotify that is due."""
    notices = []
    for net_object, index, value, mentioned, notifies in assignments:
        field, values = net_object.protocol.members[index].field, vars(net_object.obj)
        if notifies:
            notices.append((net_object.obj, str(field.replication.rep_notify), values[field.attribute]))
        values[field.attribute] = value
        if mentioned:
            net_object.mentions[index] = mentioned
        else:
            net_object.mentions.pop(index, None)
    return notices


def _takes_argument(method: Any) -> bool:
    code = getattr(inspect.unwrap(method), "__code__", None)
    return code is None or code.co_argcount > 1 or bool(code.co_flags & inspect.CO_VARARGS)
