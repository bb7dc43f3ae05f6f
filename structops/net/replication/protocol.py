"""FReplicationProtocol: how one class is replicated, worked out once, and the fingerprint that peers compare."""

import enum
import operator
import zlib
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from archives.bits.archive import BitReader
from archives.errors import SchemaError, member_step
from structops.classes.functions.function import NET, Function, FunctionFlag
from structops.classes.operations import kind_of
from structops.classes.struct_kind import DeclaredStructKind
from structops.core.kind import Kind
from structops.core.record import RecordKind, engine_name
from structops.engine.geometry import RotatorKind
from structops.kinds.arrays import ByteArrayKind, ListKind
from structops.kinds.numbers import BoolKind, IntegerKind, RealKind
from structops.kinds.optional import OptionalKind
from structops.kinds.strings import TextualKind
from structops.net.movement import RepMovement
from structops.net.quantize import QuantizedVectorKind
from structops.net.replication.coders import containers, movement, scalars
from structops.net.replication.coders.containers import TupleCoder
from structops.net.replication.coders.scalars import Coder
from structops.net.values import has_delta_hook
from structops.reflection.fields import Condition
from structops.reflection.kinds.dict_and_set import DictKind, OrderedSetKind
from structops.reflection.kinds.enums import DeclaredEnumKind, entry_name, options_of
from structops.reflection.kinds.raw import StaticArrayKind
from structops.reflection.kinds.references import ReferenceKind
from structops.traits.flags import OWN_EQUALITY, Trait

_NET_TRAITS = Trait.NET_SERIALIZER | Trait.NET_DELTA_SERIALIZER
_ON_THE_WIRE = NET | FunctionFlag.NET_RELIABLE


State = tuple[Any, ...]


class Update(NamedTuple):
    """An object's state as one packet gave it to one client."""

    sequence: int
    state: State
    is_owner: bool


def coder_for(kind: Kind[Any]) -> Coder:
    return next((make for cls, make in _CODERS.items() if isinstance(kind, cls)), scalars.BitsCoder)(kind)


def _static_array_coder(kind: StaticArrayKind) -> Coder:
    return containers.FixedCoder(kind, [f"[{slot}]" for slot in range(kind.dim)], [coder_for(kind.element)] * kind.dim)


def _record_coder(kind: RecordKind[Any]) -> Coder:
    steps = [f".{engine_name(name)}" for name in kind.fields]
    return containers.RecordCoder(kind, steps, [coder_for(part) for part in kind.parts])


def _container_coder(cls: type[containers.ListCoder], kind: Kind[Any]) -> Coder:
    return cls(kind, partial(_element_coder, kind), is_shared=not any(map(_is_per_connection, _reach([kind]))))


def _element_coder(kind: Kind[Any]) -> Coder:
    coders = [coder_for(part) for part in kind.parts]
    return coders[0] if len(coders) == 1 else TupleCoder(None, [".key", ".value"], coders)


def _quick_equality(kind: Kind[Any]) -> Callable[[Any, Any], bool]:
    """True only of values that are Identical. It is Python's own equality wherever no hook has a say."""
    if isinstance(kind, DeclaredStructKind):
        if kind.schema.traits & OWN_EQUALITY or not all(_is_plain(member.kind) for member in kind.binding.members):
            return operator.is_
        return operator.is_ if kind.schema.unreflected else lambda a, b: type(a) is type(b) and vars(a) == vars(b)
    if isinstance(kind, ListKind) and not _is_plain(kind):
        same = _quick_equality(kind.element)
        return lambda a, b: type(a) is list and len(a) == len(b) and all(map(same, a, b))
    return operator.eq if _is_plain(kind) else operator.is_


def _is_plain(kind: Kind[Any]) -> bool:
    return not any(inner.holds_objects or isinstance(inner, ReferenceKind) for inner in _reach([kind]))


def _is_flat(kind: Kind[Any]) -> bool:
    """Whether it holds only numbers and text, in fixed places, and no hook has a say in comparing or sending it."""
    if isinstance(kind, DeclaredStructKind):
        has_own_way = kind.schema.traits & (OWN_EQUALITY | _NET_TRAITS) or kind.schema.unreflected
        members = [member.kind for member in kind.binding.members]
        return kind.schema.cls is RepMovement or (
            not has_own_way and all(map(_is_plain, members)) and all(map(_is_flat, members))
        )
    if isinstance(kind, RecordKind):
        return all(isinstance(part, IntegerKind | RealKind) for part in kind.parts)
    return isinstance(kind, BoolKind | IntegerKind | RealKind | TextualKind)


def _has_local_members(kind: Kind[Any]) -> bool:
    return isinstance(kind, DeclaredStructKind) and bool(kind.schema.unreflected)


def _struct_coder(kind: DeclaredStructKind) -> Coder:
    if kind.schema.cls is RepMovement:
        seldom = [coder_for(kind.binding.by_name[name].kind) for name in movement.MovementCoder.SELDOM]
        return movement.MovementCoder(
            kind, TupleCoder(None, [f".{name}" for name in movement.MovementCoder.SELDOM], seldom)
        )
    if "net_serialize" in kind.hooks:
        return scalars.BitsCoder(kind, is_shared=not _is_per_connection(kind))
    members = kind.net_members
    return containers.StructCoder(
        kind, [member.step for member in members], [coder_for(member.kind) for member in members]
    )


# The first class that a kind belongs to decides. Any other kind is sent as its `net` gives it, so it needs no coder.
_CODERS: dict[type, Callable[[Any], Coder]] = {
    BoolKind: scalars.BoolCoder,
    IntegerKind: scalars.IntegerCoder,
    RealKind: scalars.RealCoder,
    TextualKind: scalars.TextCoder,
    DeclaredEnumKind: scalars.EnumCoder,
    ReferenceKind: scalars.ReferenceCoder,
    ByteArrayKind: scalars.BytesCoder,
    QuantizedVectorKind: movement.VectorCoder,
    RotatorKind: movement.RotatorCoder,
    DeclaredStructKind: _struct_coder,
    StaticArrayKind: _static_array_coder,
    RecordKind: _record_coder,
    OptionalKind: partial(_container_coder, containers.OptionalCoder),
    OrderedSetKind: partial(_container_coder, containers.SetCoder),
    DictKind: partial(_container_coder, containers.DictCoder),
    ListKind: partial(_container_coder, containers.ListCoder),
}


def _is_per_connection(kind: Kind[Any]) -> bool:
    traits = kind.schema.traits if isinstance(kind, DeclaredStructKind) else Trait.NONE
    return Trait.NET_SERIALIZER in traits and Trait.NET_SHARED_SERIALIZATION not in traits


def _reach(kinds: list[Kind[Any]]) -> Iterator[Kind[Any]]:
    """These kinds and all those inside them, each struct and enum only once, and each after what holds it."""
    seen, pending = set(), list(kinds)
    for kind in pending:
        struct = kind if isinstance(kind, DeclaredStructKind) else None
        declared = struct.schema if struct else getattr(kind, "cls", kind)
        if declared not in seen:
            seen.add(declared)
            pending += [member.kind for member in struct.net_members] if struct else kind.parts
            yield kind


def _spell(kind: Kind[Any]) -> str:
    if isinstance(kind, DeclaredStructKind):
        return kind.schema.name
    if isinstance(kind, DeclaredEnumKind):
        return options_of(kind.cls).name
    if isinstance(kind, ReferenceKind):
        return f"{kind.cls.__schema__.name}*"
    if kind.parts and not isinstance(kind, RecordKind):
        outer = kind.dim if isinstance(kind, StaticArrayKind) else kind.type.name
        return f"{outer}<{','.join(map(_spell, kind.parts))}>"
    name: str = getattr(kind, "net_name", kind.type.param(0).name or kind.type.name)
    return name


def _describe(kind: DeclaredStructKind | DeclaredEnumKind) -> str:
    if isinstance(kind, DeclaredEnumKind):
        return ";".join(f"{entry_name(entry.name)}={number}" for entry, number in kind.net_numbers.items())
    traits = _flag_names(kind.schema.traits & _NET_TRAITS)
    return ";".join([traits, *(f"{member.field.name}:{_spell(member.kind)}" for member in kind.net_members)])


def _flag_names(flags: enum.Flag) -> str:
    return "|".join(sorted(str(flag.name) for flag in flags))


class _ObjectCoder(TupleCoder):
    def _read_part(self, ar: BitReader, index: int, base: Any) -> Any:
        ar.package_map.afresh()
        return super()._read_part(ar, index, base)


class Protocol:
    def __init__(self, kind: DeclaredStructKind) -> None:
        self.schema = kind.schema
        self.members = kind.net_members
        coders = [
            containers.DeltaCoder(member.kind) if has_delta_hook(member.kind) else coder_for(member.kind)
            for member in self.members
        ]
        self.coder = _ObjectCoder(kind, [member.step for member in self.members], coders)
        self.has_delta_hooks = any(has_delta_hook(member.kind) for member in self.members)
        self.blank = (None,) * len(coders)
        self.has_conditions = any(member.field.replication.condition for member in self.members)
        # A function's locator is its place here. Those that are not RPCs come last, so that peers may differ in them.
        self.functions: list[Function] = sorted(self.schema.functions.values(), key=lambda one: not one.flags & NET)
        self.locators = {function: locator for locator, function in enumerate(self.functions)}
        self._arguments: dict[Function, TupleCoder] = {}
        self.coders, self.indices = coders, list(range(len(coders)))
        self.attributes = [member.field.attribute for member in self.members]
        self.quick_equality = [_quick_equality(member.kind) for member in self.members]
        self.is_flat = [coder.is_shared and _is_flat(coder.kind) for coder in coders]
        self.has_local_members = [any(map(_has_local_members, _reach([member.kind]))) for member in self.members]
        # The index of the field that says where the object is.
        self.movement = next((at for at, coder in enumerate(coders) if type(coder) is movement.MovementCoder), None)
        self.hidden = cache(self._hidden)

    def _hidden(self, is_owner: bool, is_initial: bool, is_autonomous: bool, has_physics: bool) -> tuple[int, ...]:
        """The indices of the fields whose conditions do not hold."""
        holds: dict[Condition | None, bool] = {
            "initial_only": is_initial,
            "owner_only": is_owner,
            "skip_owner": not is_owner,
            "initial_or_owner": is_initial or is_owner,
            "simulated_only": not is_autonomous,
            "autonomous_only": is_autonomous,
            "simulated_or_physics": not is_autonomous or has_physics,
        }
        conditions = (member.field.replication.condition for member in self.members)
        return tuple(index for index, condition in enumerate(conditions) if not holds.get(condition, True))

    def arguments(self, function: Function) -> TupleCoder:
        if function not in self._arguments:
            steps = [member_step(parameter.name) for parameter in function.parameters]
            self._arguments[function] = TupleCoder(None, steps, [coder_for(one.kind) for one in function.parameters])
        return self._arguments[function]

    @cached_property
    def fingerprints(self) -> list[tuple[str, int]]:
        """The name and checksum of the class, and then of each struct and enum that it sends."""
        rpcs = [function for function in self.functions if function.flags & NET]
        calls = [
            f"{rpc.name}({','.join(_spell(one.kind) for one in rpc.parameters)}){_flag_names(rpc.flags & _ON_THE_WIRE)}"
            for rpc in rpcs
        ]
        root, *others = _reach([self.coder.kind, *(one.kind for rpc in rpcs for one in rpc.parameters)])
        texts = [(root, ";".join([_describe(self.coder.kind), *calls]))]
        texts += [(kind, _describe(kind)) for kind in others if isinstance(kind, DeclaredStructKind | DeclaredEnumKind)]
        return [(_spell(kind), zlib.crc32(text.encode("utf-8", "surrogatepass"))) for kind, text in texts]

    def check_against(self, theirs: list[int]) -> None:
        for position, (name, checksum) in enumerate(self.fingerprints):
            if theirs[position : position + 1] != [checksum]:
                used = f", which {self.schema.name} sends" if position else ""
                hint = "both sides need the same replicated fields, RPCs and enum entries, in the same order"
                raise SchemaError(f"the server and the client declare {name} differently{used}", hint=hint)


def protocol_of(cls: Any) -> Protocol:
    schema = getattr(cls, "__schema__", None)
    if schema is None or not schema.is_object:
        raise SchemaError(f"only a declared Object can be replicated, and {getattr(cls, '__name__', cls)} is not one")
    if schema.protocol is None:
        kind = kind_of(cls)
        assert isinstance(kind, DeclaredStructKind)
        schema.protocol = Protocol(kind)
    found: Protocol = schema.protocol
    return found
