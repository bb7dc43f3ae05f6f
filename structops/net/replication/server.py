"""The replication system on the server: the spawned objects, the connections, and the tick."""

import secrets
from collections.abc import Collection
from typing import Any, Literal, TypeVar, get_args

from archives.errors import Error, SchemaError, describe, quote, suggest
from structops.classes.base import Object
from structops.classes.functions.function import Function, FunctionFlag
from structops.net.replication.calls import encode_call
from structops.net.replication.connection import LOG
from structops.net.replication.errors import CallError, QueueFullError
from structops.net.replication.link import Link
from structops.net.replication.packets import LARGEST_PACKET, SMALLEST_PACKET, Greeting
from structops.net.replication.references import References
from structops.net.replication.server_object import ServerObject
from structops.reflection.heap import identity_of

O = TypeVar("O", bound=Object)  # noqa: E741
DormantCalls = Literal["flush", "send", "refuse"]


class Server:
    """Replicates objects to clients. It does no I/O: each link's `send` and `receive` give and take packets.

    No packet is longer than `packet_size` bytes. One that gets no answer is sent again once `send` has had nothing to
    say `resend_after` times. `dormant_calls` says what an RPC on a dormant object does.
    """

    def __init__(
        self, *, packet_size: int = 1200, resend_after: int = 3, dormant_calls: DormantCalls = "flush"
    ) -> None:
        if not isinstance(packet_size, int) or not SMALLEST_PACKET <= packet_size <= LARGEST_PACKET:
            raise SchemaError(f"packet_size must be {SMALLEST_PACKET} to {LARGEST_PACKET}, got {describe(packet_size)}")
        if dormant_calls not in get_args(DormantCalls):
            raise SchemaError(f'dormant_calls must be "flush", "send" or "refuse", got {describe(dormant_calls)}')
        self._packet_size = packet_size
        self._resend_after = resend_after
        self._dormant_calls = dormant_calls
        self._links: dict[Link, None] = {}
        self._objects: dict[int, ServerObject] = {}
        self._last_guid = 0
        self._spawned: set[Any] = set()
        self._references = References(self._guid_of, self._object_at)
        self._is_ticked = False

    @property
    def links(self) -> list[Link]:
        """The open connections."""
        return list(self._links)

    @property
    def objects(self) -> list[Any]:
        """The spawned objects, oldest first."""
        return [net_object.obj for net_object in self._objects.values()]

    def connect(self, *, token: int | None = None) -> Link:
        """A connection for a new client, which is sent every object. `token` tells its packets from any other's."""
        link = Link(
            self,
            Greeting(secrets.randbits(32) if token is None else token % 2**32, self._packet_size),
            self._resend_after,
        )
        errors: list[Error] = []
        for net_object in self._objects.values():
            link._refresh(net_object, (), errors)
        for error in errors:  # A tick has raised these already, unless there was no link to send them to.
            LOG.warning("%s", error)
        self._links[link] = None
        return link

    def spawn(self, obj: O, *, owner: Link | None = None) -> O:
        """Start replicating an object. Only its `owner` may call its server RPCs, and gets its client RPCs."""
        net_object = ServerObject(self, obj, self._last_guid + 2, self._checked(owner))
        identity, errors = identity_of(obj), list[Error]()
        if identity.net_object is not None or not identity.alive:
            raise SchemaError(f"{identity.path} is {'replicated already' if identity.alive else 'collected'}")
        net_object.poll(self._references, errors)
        _raise_first(errors)
        self._objects[net_object.guid], self._last_guid, identity.net_object = net_object, net_object.guid, net_object
        self._spawned.add(identity)
        self._publish(net_object, (), errors)
        if errors:
            self.destroy(obj)
        _raise_first(errors)
        return obj

    def destroy(self, obj: Object) -> None:
        """Stop replicating an object, and destroy it on every client, after the calls that were made on it."""
        net_object = self._net_object(obj)
        # The calls that are still to run on it see its last state, if that can be sent.
        if not net_object.is_dormant or net_object.wants_flush:
            self._publish(net_object, net_object.poll(self._references, []), [])
        del self._objects[net_object.guid]
        identity_of(obj).net_object = None
        self._spawned.discard(identity_of(obj))
        for link in self.links:
            link._destroy(net_object)

    def tick(self) -> None:
        """Find and quantize the changes, once for all clients. Until this is first called, every `send` does it."""
        self._is_ticked = True
        self._poll()

    def id_of(self, obj: Object) -> int:
        """An object's id, which is the same on every client."""
        return self._net_object(obj).guid

    def owner_of(self, obj: Object) -> Link | None:
        """The link that owns an object."""
        return self._net_object(obj).owner

    def set_owner(self, obj: Object, owner: Link | None) -> None:
        """Give an object to another client, or to none."""
        self._net_object(obj).owner = self._checked(owner)
        self._republish(self._net_object(obj))

    def set_condition(self, obj: Object, field: str, active: bool, *, link: Link | None = None) -> None:
        """Turn a field with the condition "custom" on or off, for one link or for all. It starts on."""
        net_object = self._net_object(obj)
        members = enumerate(net_object.protocol.members)
        custom = {field.attribute: index for index, (field, _, _) in members if field.replication.condition == "custom"}
        if field not in custom:
            cause = f'{type(obj).__name__} has no field {quote(field)} with condition="custom"'
            raise SchemaError(cause, hint=suggest(field, custom))
        others = {} if self._checked(link) is None else net_object.switches.get(custom[field], {})
        net_object.switches[custom[field]] = others | {link: active}
        self._republish(net_object)

    def set_dormant(self, obj: Object, dormant: bool = True) -> None:
        """Stop looking for changes in an object after the next tick, or start again."""
        net_object = self._net_object(obj)
        net_object.wants_flush |= dormant and not net_object.is_dormant
        net_object.is_dormant = dormant

    def flush(self, obj: Object) -> None:
        """Have the next tick look at a dormant object, which then stays dormant."""
        self._net_object(obj).wants_flush = True

    def _before_send(self) -> None:
        if not self._is_ticked:
            self._poll()

    def _poll(self) -> None:
        """A value that cannot be sent is reported, after everything else has been seen to."""
        errors: list[Error] = []
        spawned, self._spawned = self._spawned, set()
        for net_object in list(self._objects.values()):
            changed = []
            if net_object.wants_flush or not net_object.is_dormant:
                net_object.wants_flush, changed = False, net_object.poll(self._references, errors)
            if spawned:
                changed += net_object.relink(spawned, self._references, errors)
            if changed:
                self._publish(net_object, changed, errors)
        _raise_first(errors)

    def _publish(self, net_object: ServerObject, changed: Collection[int], errors: list[Error]) -> None:
        for link in self._links:
            link._refresh(net_object, changed, errors)
        net_object.forget_filtered()

    def _republish(self, net_object: ServerObject) -> None:
        """Whoever may now see more must see it as it is, and not as it was at the last tick."""
        errors: list[Error] = []
        net_object.poll(self._references, errors)
        self._publish(net_object, range(len(net_object.state)), errors)
        _raise_first(errors)

    def _call(self, net_object: ServerObject, function: Function, arguments: list[Any]) -> None:
        is_multicast = FunctionFlag.NET_MULTICAST in function.flags
        if FunctionFlag.NET_SERVER in function.flags or not (is_multicast or net_object.owner):
            function.run(net_object.obj, arguments)
            return
        if net_object.is_dormant and not net_object.wants_flush and self._dormant_calls == "refuse":
            raise CallError(f"{function} cannot be sent while its object is dormant", hint="flush the object first")
        links = self.links if is_multicast else [link for link in (net_object.owner,) if link]
        for link, data, mentioned in self._encoded_for(links, net_object, function, arguments):
            try:
                link._queue(net_object, function.flags, data, mentioned)
            except QueueFullError as error:
                if not is_multicast:
                    raise
                # One client that has stopped answering must not hold up the others.
                LOG.warning("closing a link, as %s", error.cause)
                link.close(f"{function} overflowed the reliable queue")
        net_object.wants_flush |= self._dormant_calls == "flush"
        if is_multicast:
            function.run(net_object.obj, arguments)

    def _encoded_for(
        self, links: list[Link], net_object: ServerObject, function: Function, arguments: list[Any]
    ) -> list[tuple[Link, bytes, set[Any]]]:
        def encoded(references: References) -> tuple[bytes, set[Any]]:
            data = encode_call(net_object.guid, net_object.protocol, function, arguments, references)
            return data, references.mentioned

        shared = encoded(self._references) if net_object.protocol.arguments(function).is_shared else None
        return [(link, *(shared or encoded(link._references))) for link in links]

    def _disconnect(self, link: Link) -> None:
        self._links.pop(link, None)
        for net_object in self._objects.values():
            net_object.owner = None if net_object.owner is link else net_object.owner
            for switches in net_object.switches.values():
                switches.pop(link, None)

    def _checked(self, link: Link | None) -> Link | None:
        if link is not None and link not in self._links:
            raise SchemaError("that is not an open link of this server")
        return link

    def _net_object(self, obj: Object) -> ServerObject:
        net_object = identity_of(obj).net_object
        if not isinstance(net_object, ServerObject) or net_object.server is not self:
            raise SchemaError(f"{identity_of(obj).path} is not spawned on this server")
        return net_object

    def _guid_of(self, obj: Any) -> int:
        net_object = obj.__identity__.net_object
        return net_object.guid if isinstance(net_object, ServerObject) and net_object.server is self else 0

    def _object_at(self, guid: int) -> Any:
        return self._objects[guid].obj if guid in self._objects else None


def _raise_first(errors: list[Error]) -> None:
    if errors:
        raise errors[0]
