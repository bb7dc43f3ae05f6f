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
        self._records: dict[int, ServerObject] = {}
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
        return [record.obj for record in self._records.values()]

    def connect(self, *, token: int | None = None) -> Link:
        """A connection for a new client, which is sent every object. `token` tells its packets from any other's."""
        link = Link(
            self,
            Greeting(secrets.randbits(32) if token is None else token % 2**32, self._packet_size),
            self._resend_after,
        )
        errors: list[Error] = []
        for record in self._records.values():
            link._refresh(record, (), errors)
        for error in errors:  # A tick has raised these already, unless there was no link to send them to.
            LOG.warning("%s", error)
        self._links[link] = None
        return link

    def spawn(self, obj: O, *, owner: Link | None = None) -> O:
        """Start replicating an object. Only its `owner` may call its server RPCs, and gets its client RPCs."""
        record = ServerObject(self, obj, self._last_guid + 2, self._checked(owner))
        identity, errors = identity_of(obj), list[Error]()
        if identity.replica is not None or not identity.alive:
            raise SchemaError(f"{identity.path} is {'replicated already' if identity.alive else 'collected'}")
        record.poll(self._references, errors)
        _raise_first(errors)
        self._records[record.guid], self._last_guid, identity.replica = record, record.guid, record
        self._spawned.add(identity)
        self._publish(record, (), errors)
        if errors:
            self.destroy(obj)
        _raise_first(errors)
        return obj

    def destroy(self, obj: Object) -> None:
        """Stop replicating an object, and destroy it on every client, after the calls that were made on it."""
        record = self._record(obj)
        # The calls that are still to run on it see its last state, if that can be sent.
        if not record.is_dormant or record.wants_flush:
            self._publish(record, record.poll(self._references, []), [])
        del self._records[record.guid]
        identity_of(obj).replica = None
        self._spawned.discard(identity_of(obj))
        for link in self.links:
            link._destroy(record)

    def tick(self) -> None:
        """Find and quantize the changes, once for all clients. Until this is first called, every `send` does it."""
        self._is_ticked = True
        self._poll()

    def id_of(self, obj: Object) -> int:
        """An object's id, which is the same on every client."""
        return self._record(obj).guid

    def owner_of(self, obj: Object) -> Link | None:
        """The link that owns an object."""
        return self._record(obj).owner

    def set_owner(self, obj: Object, owner: Link | None) -> None:
        """Give an object to another client, or to none."""
        self._record(obj).owner = self._checked(owner)
        self._republish(self._record(obj))

    def set_condition(self, obj: Object, field: str, active: bool, *, link: Link | None = None) -> None:
        """Turn a field with the condition "custom" on or off, for one link or for all. It starts on."""
        record = self._record(obj)
        members = enumerate(record.protocol.members)
        custom = {field.attribute: index for index, (field, _, _) in members if field.replication.condition == "custom"}
        if field not in custom:
            cause = f'{type(obj).__name__} has no field {quote(field)} with condition="custom"'
            raise SchemaError(cause, hint=suggest(field, custom))
        others = {} if self._checked(link) is None else record.switches.get(custom[field], {})
        record.switches[custom[field]] = others | {link: active}
        self._republish(record)

    def set_dormant(self, obj: Object, dormant: bool = True) -> None:
        """Stop looking for changes in an object after the next tick, or start again."""
        record = self._record(obj)
        record.wants_flush |= dormant and not record.is_dormant
        record.is_dormant = dormant

    def flush(self, obj: Object) -> None:
        """Have the next tick look at a dormant object, which then stays dormant."""
        self._record(obj).wants_flush = True

    def _before_send(self) -> None:
        if not self._is_ticked:
            self._poll()

    def _poll(self) -> None:
        """A value that cannot be sent is reported, after everything else has been seen to."""
        errors: list[Error] = []
        spawned, self._spawned = self._spawned, set()
        for record in list(self._records.values()):
            changed = []
            if record.wants_flush or not record.is_dormant:
                record.wants_flush, changed = False, record.poll(self._references, errors)
            if spawned:
                changed += record.relink(spawned, self._references, errors)
            if changed:
                self._publish(record, changed, errors)
        _raise_first(errors)

    def _publish(self, record: ServerObject, changed: Collection[int], errors: list[Error]) -> None:
        for link in self._links:
            link._refresh(record, changed, errors)
        record.forget_views()

    def _republish(self, record: ServerObject) -> None:
        """Whoever may now see more must see it as it is, and not as it was at the last tick."""
        errors: list[Error] = []
        record.poll(self._references, errors)
        self._publish(record, range(len(record.state)), errors)
        _raise_first(errors)

    def _call(self, record: ServerObject, function: Function, arguments: list[Any]) -> None:
        is_multicast = FunctionFlag.NET_MULTICAST in function.flags
        if FunctionFlag.NET_SERVER in function.flags or not (is_multicast or record.owner):
            function.run(record.obj, arguments)
            return
        if record.is_dormant and not record.wants_flush and self._dormant_calls == "refuse":
            raise CallError(f"{function} cannot be sent while its object is dormant", hint="flush the object first")
        links = self.links if is_multicast else [link for link in (record.owner,) if link]
        for link, data, mentioned in self._encoded_for(links, record, function, arguments):
            try:
                link._queue(record, function.flags, data, mentioned)
            except QueueFullError as error:
                if not is_multicast:
                    raise
                # One client that has stopped answering must not hold up the others.
                LOG.warning("closing a link, as %s", error.cause)
                link.close(f"{function} overflowed the reliable queue")
        record.wants_flush |= self._dormant_calls == "flush"
        if is_multicast:
            function.run(record.obj, arguments)

    def _encoded_for(
        self, links: list[Link], record: ServerObject, function: Function, arguments: list[Any]
    ) -> list[tuple[Link, bytes, set[Any]]]:
        def encoded(references: References) -> tuple[bytes, set[Any]]:
            return encode_call(record.guid, record.protocol, function, arguments, references), references.mentioned

        shared = encoded(self._references) if record.protocol.arguments(function).is_shared else None
        return [(link, *(shared or encoded(link._references))) for link in links]

    def _disconnect(self, link: Link) -> None:
        self._links.pop(link, None)
        for record in self._records.values():
            record.owner = None if record.owner is link else record.owner
            for switches in record.switches.values():
                switches.pop(link, None)

    def _checked(self, link: Link | None) -> Link | None:
        if link is not None and link not in self._links:
            raise SchemaError("that is not an open link of this server")
        return link

    def _record(self, obj: Object) -> ServerObject:
        record = identity_of(obj).replica
        if not isinstance(record, ServerObject) or record.server is not self:
            raise SchemaError(f"{identity_of(obj).path} is not spawned on this server")
        return record

    def _guid_of(self, obj: Any) -> int:
        record = obj.__identity__.replica
        return record.guid if isinstance(record, ServerObject) and record.server is self else 0

    def _object_at(self, guid: int) -> Any:
        return self._records[guid].obj if guid in self._records else None


def _raise_first(errors: list[Error]) -> None:
    if errors:
        raise errors[0]
