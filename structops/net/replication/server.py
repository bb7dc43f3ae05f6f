"""The replication system on the server: the spawned objects, the connections, and the tick."""

import secrets
from collections.abc import Callable, Collection, Hashable, Iterable
from typing import Any, Literal, TypeVar, get_args
from weakref import WeakKeyDictionary, WeakSet

from archives.bits.archive import BitWriter
from archives.errors import Error, SchemaError, describe, quote, suggest
from structops.classes.base import Object
from structops.classes.functions.function import Function, FunctionFlag
from structops.net.replication.calls import encode_call
from structops.net.replication.connection import LOG
from structops.net.replication.errors import CallError, QueueFullError
from structops.net.replication.link import Link, checked_budget
from structops.net.replication.packets import LARGEST_PACKET, SMALLEST_PACKET, Greeting
from structops.net.replication.references import References
from structops.net.replication.relevancy import Grid, as_groups, is_relevant
from structops.net.replication.server_object import ServerObject
from structops.reflection.heap import identity_of

O = TypeVar("O", bound=Object)  # noqa: E741
DormantCalls = Literal["flush", "send", "refuse"]


class Server:
    """Replicates objects to clients. It does no I/O: each link's `send` and `receive` give and take packets.

    No packet is longer than `packet_size` bytes. One that gets no answer is sent again after a round trip, but not
    before `send` has had nothing to say `resend_after` times. `dormant_calls` is for RPCs on dormant objects.
    `budget` is what each link's starts as. With `cull_distance`, a client has only the objects near its viewpoint, by
    their RepMovement or by `location(obj)`. `priority(obj, link)` scales how soon an object is sent. With `push_model`,
    a tick looks only at what `mark_dirty` was told of.
    """

    def __init__(
        self,
        *,
        packet_size: int = 1200,
        resend_after: int = 3,
        dormant_calls: DormantCalls = "flush",
        budget: int | None = None,
        cull_distance: float | None = None,
        location: Callable[[Any], Iterable[float] | None] | None = None,
        priority: Callable[[Any, Link], float] | None = None,
        push_model: bool = False,
    ) -> None:
        if location and cull_distance is None:
            raise SchemaError("location has no effect without a cull_distance")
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
        self._ticks = 0
        self._budget, self._priority, self._push_model = checked_budget(budget), priority, push_model
        self._grid = None if cull_distance is None else Grid(cull_distance, location)
        self._groups: dict[Hashable, dict[ServerObject, None]] = {}
        # What every tick looks at, and what the next one does besides: some fields by their indices, or None for all.
        self._awake: dict[ServerObject, None] = {}
        self._dirty: dict[ServerObject, set[int] | None] = {}
        # By an object's identity, those whose fields have referred to it.
        self._referrers: WeakKeyDictionary[Any, WeakSet[ServerObject]] = WeakKeyDictionary()
        self._scratch = BitWriter()

    @property
    def links(self) -> list[Link]:
        """The open connections."""
        return list(self._links)

    @property
    def objects(self) -> list[Any]:
        """The spawned objects, oldest first."""
        return [net_object.obj for net_object in self._objects.values()]

    def connect(self, *, token: int | None = None) -> Link:
        """A connection for a new client, which is sent all that is relevant. `token` tells its packets apart."""
        greeting = Greeting(secrets.randbits(32) if token is None else token % 2**32, self._packet_size)
        link = Link(self, greeting, self._resend_after, self._budget)
        self._links[link] = None
        self._filter([one for one in self._objects.values() if one.parent is None], [link])
        return link

    def spawn(
        self,
        obj: O,
        *,
        owner: Link | None = None,
        parent: Object | None = None,
        owner_only: bool = False,
        groups: Iterable[Hashable] = (),
        autonomous: bool = True,
    ) -> O:
        """Start replicating an object. Only its `owner` may call its server RPCs, and gets its client RPCs.

        With a `parent` it is a subobject, which shares all the other options with that. `owner_only` and `groups` limit
        the clients that have it. Without `autonomous`, its owner counts as simulating it, as other clients do.
        """
        above = None if parent is None else self._net_object(parent)
        net_object = ServerObject(self, obj, self._last_guid + 2, above)
        identity, errors, groups = identity_of(obj), list[Error](), as_groups(groups)
        if identity.net_object is not None or not identity.alive:
            raise SchemaError(f"{identity.path} is {'replicated already' if identity.alive else 'collected'}")
        if above is None:
            net_object.owner, net_object.is_autonomous = self._checked(owner), autonomous
            net_object.is_owner_only = owner_only
        elif owner not in (None, above.owner) or owner_only or groups or not autonomous:
            raise SchemaError("a subobject has its parent's owner and filters", hint="give them to the parent")
        else:
            net_object.owner, net_object.is_autonomous = above.owner, above.is_autonomous
            net_object.is_dormant = above.is_dormant
        net_object.poll(self._references, errors)
        _raise_first(errors)
        if self._grid and above is None:
            self._grid.move(net_object, self._grid.locate(net_object), ())
        self._objects[net_object.guid], self._last_guid, identity.net_object = net_object, net_object.guid, net_object
        self._spawned.add(identity)
        if above is not None:
            above.subobjects[net_object] = None
        if not (self._push_model or net_object.is_dormant):
            self._awake[net_object] = None
        self._regroup(net_object, groups)
        self._filter([net_object], self.links, errors)
        if errors:
            self.destroy(obj)
        _raise_first(errors)
        return obj

    def destroy(self, obj: Object) -> None:
        """Stop replicating an object and its subobjects, and destroy them on every client, after the calls on them."""
        going = self._net_object(obj).subtree()
        for net_object in going:
            # The calls that are still to run on it see its last state, if that can be sent.
            if not net_object.is_dormant or net_object in self._dirty:
                net_object.publish(net_object.viewers.values(), net_object.poll(self._references, []), [])
        for net_object in reversed(going):
            identity = identity_of(net_object.obj)
            del self._objects[net_object.guid]
            identity.net_object = None
            self._spawned.discard(identity)
            self._awake.pop(net_object, None)
            self._dirty.pop(net_object, None)
            self._regroup(net_object, frozenset())
            if net_object.parent is not None:
                del net_object.parent.subobjects[net_object]
            if self._grid:
                self._grid.move(net_object, None, ())
            for link in list(net_object.viewers):
                link._untrack(net_object)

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
        root = self._root(obj, "owner")
        links = [link for link in (root.owner, self._checked(owner)) if link]
        for net_object in root.subtree():
            net_object.owner = owner
        self._filter([root], links)
        self._republish(*root.subtree())

    def set_groups(self, obj: Object, groups: Iterable[Hashable]) -> None:
        """Limit an object to its owner and the links that are in one of these groups. With none, there is no limit."""
        self._regroup(root := self._root(obj, "groups"), as_groups(groups))
        self._filter([root], self.links)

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
        """Stop looking for changes in an object and its subobjects after the next tick, or start again."""
        for net_object in self._net_object(obj).root.subtree():
            if dormant != net_object.is_dormant:
                net_object.is_dormant, self._dirty[net_object] = dormant, None
            if dormant or self._push_model:
                self._awake.pop(net_object, None)
            else:
                self._awake[net_object] = None

    def flush(self, obj: Object) -> None:
        """Have the next tick look at a dormant object and its subobjects, which then stay dormant."""
        self._dirty |= dict.fromkeys(self._net_object(obj).root.subtree())

    def mark_dirty(self, obj: Object, *fields: str) -> None:
        """For the push model: have the next tick look at these fields of an object, or at all of them."""
        net_object = self._net_object(obj)
        attributes = net_object.protocol.attributes
        for field in fields:
            if field not in attributes:
                cause = f"{type(obj).__name__} has no replicated field {quote(field)}"
                raise SchemaError(cause, hint=suggest(field, attributes))
        if not net_object.is_dormant and (marked := self._dirty.get(net_object, set())) is not None:
            self._dirty[net_object] = marked.union(map(attributes.index, fields)) if fields else None

    def _before_send(self) -> None:
        if not self._is_ticked:
            self._poll()

    def _poll(self) -> None:
        """A value that cannot be sent is reported, after everything else has been seen to."""
        errors: list[Error] = []
        self._ticks += 1
        for link in self._links:
            link._begin_tick()
        dirty, self._dirty, references, grid = self._dirty, {}, self._references, self._grid
        for net_object, only in (dirty | self._awake).items():
            if net_object.next_poll > self._ticks:
                self._dirty[net_object] = only
                continue
            if changed := net_object.poll(references, errors, only):
                net_object.next_poll = self._ticks + net_object.protocol.schema.update_interval
                net_object.publish(net_object.viewers.values(), changed, errors)
            if grid and net_object.parent is None and (changed or grid.has_own_location):
                self._move(grid, net_object, errors)
        spawned, self._spawned = self._spawned, set()
        referrers = {one.guid: one for identity in spawned for one in self._referrers.get(identity, ())}
        for guid in sorted(referrers):
            if (net_object := referrers[guid]) is self._objects.get(guid):
                net_object.publish(net_object.viewers.values(), net_object.relink(spawned, references, errors), errors)
        _raise_first(errors)

    def _republish(self, *net_objects: ServerObject) -> None:
        """Whoever may now see more must see it as it is, and not as it was at the last tick."""
        errors: list[Error] = []
        for net_object in net_objects:
            net_object.poll(self._references, errors)
            for link, tracked in net_object.viewers.items():
                tracked.set_owner(net_object.owner is link, link._sequencer.next)
            net_object.publish(net_object.viewers.values(), net_object.protocol.indices, errors)
            if self._grid and net_object.parent is None:
                self._move(self._grid, net_object, errors)
        _raise_first(errors)

    def _note_referrer(self, net_object: ServerObject, mentioned: Iterable[Any]) -> None:
        for identity in mentioned:
            self._referrers.setdefault(identity, WeakSet()).add(net_object)

    # Relevancy

    def _filter(self, tops: Iterable[ServerObject], links: Collection[Link], errors: list[Error] | None = None) -> None:
        """Work out again whether these objects and their subobjects are relevant to these links."""
        found: list[Error] = [] if errors is None else errors
        for top in tops:
            subtree, leaving = top.subtree(), []
            for net_object in subtree:
                arriving = []
                for link in links:
                    is_wanted = is_relevant(net_object, link, self._grid) and (net_object.parent, link) not in leaving
                    if is_wanted and link not in net_object.viewers:
                        arriving.append(tracked := link._track(net_object))
                        tracked.set_owner(net_object.owner is link, link._sequencer.next)
                    elif not is_wanted and link in net_object.viewers:
                        leaving.append((net_object, link))
                if arriving:
                    net_object.publish(arriving, net_object.protocol.indices, found)
            for net_object, link in reversed(leaving):
                if link in net_object.viewers:
                    link._untrack(net_object)
        for error in found if errors is None else ():  # A tick has raised these already, if any link had the object.
            LOG.warning("%s", error)

    def _move(self, grid: Grid, net_object: ServerObject, errors: list[Error]) -> None:
        try:
            if links := grid.move(net_object, grid.locate(net_object), self._links):
                self._filter([net_object], list(links), errors)
        except Error as error:
            errors.append(error)

    def _regroup(self, net_object: ServerObject, groups: frozenset[Hashable]) -> None:
        for group in net_object.groups - groups:
            del self._groups[group][net_object]
            if not self._groups[group]:
                del self._groups[group]
        for group in groups:
            self._groups.setdefault(group, {})[net_object] = None
        net_object.groups = groups

    def _in_groups(self, groups: Iterable[Hashable]) -> list[ServerObject]:
        return sorted({one for group in groups for one in self._groups.get(group, ())}, key=lambda one: one.guid)

    # Calls

    def _call(self, net_object: ServerObject, function: Function, arguments: list[Any]) -> None:
        is_multicast = FunctionFlag.NET_MULTICAST in function.flags
        if FunctionFlag.NET_SERVER in function.flags or not (is_multicast or net_object.owner):
            function.run(net_object.obj, arguments)
            return
        if net_object.is_dormant and net_object not in self._dirty and self._dormant_calls == "refuse":
            raise CallError(f"{function} cannot be sent while its object is dormant", hint="flush the object first")
        links = [link for link in net_object.viewers if is_multicast or link is net_object.owner]
        if not (links or is_multicast):
            raise CallError(f"{function} cannot be sent while its object is hidden from its owner")
        for link, data, mentioned in self._encoded_for(links, net_object, function, arguments):
            try:
                link._queue(net_object, function.flags, data, mentioned)
            except QueueFullError as error:
                if not is_multicast:
                    raise
                # One client that has stopped answering must not hold up the others.
                LOG.warning("closing a link, as %s", error.cause)
                link.close(f"{function} overflowed the reliable queue")
        if net_object.is_dormant and self._dormant_calls == "flush":
            self.flush(net_object.obj)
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
        if self._grid:
            self._grid.look_from(link, None)
        for net_object in self._objects.values():
            net_object.viewers.pop(link, None)
            net_object.hidden_from.discard(link)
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

    def _root(self, obj: Object, what: str) -> ServerObject:
        if (net_object := self._net_object(obj)).parent is not None:
            raise SchemaError(f"a subobject has its parent's {what}", hint="change the parent's")
        return net_object

    def _guid_of(self, obj: Any) -> int:
        net_object = obj.__identity__.net_object
        return net_object.guid if isinstance(net_object, ServerObject) and net_object.server is self else 0

    def _object_at(self, guid: int) -> Any:
        return self._objects[guid].obj if guid in self._objects else None


def _raise_first(errors: list[Error]) -> None:
    if errors:
        raise errors[0]
