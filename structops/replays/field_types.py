"""The type behind each exported field: the one that its checksum proves, or else the one that its class declares."""

import contextlib
import functools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from archives.errors import DecodeError, Error
from structops.classes.functions.specifiers import NET
from structops.classes.operations import kind_of
from structops.net.movement import RepMovement
from structops.net.rep_layout import Command, commands_of, flatten, walk
from structops.net.replay_streams import field_checksum
from structops.reflection.engine_types import engine_types
from structops.reflection.fields import PropFlag
from structops.reflection.schema import DECLARED
from structops.reflection.spec import DeclaredSite, catalog_for
from structops.replays import decoders
from structops.replays.blocks import Piece, read_stream
from structops.replays.checksums import TypeTable, enum_types, pointer_types
from structops.replays.decoders import Decoder, undecoded
from structops.replays.exports import Exports, Group, NetFieldExport
from structops.replays.movement import ScaleFinder, Scales, source_of

MOVEMENT = "FRepMovement"
# A member's checksum continues its struct's, whose name no replay stores. These are the engine's own.
_PARENTS = (
    0,
    field_checksum("AttachmentReplication", "FRepAttachment"),
    field_checksum("ReplicatedBasedMovement", "FBasedMovementInfo"),
    field_checksum("RepRootMotion", "FRepRootMotionMontage"),
)
_OF_PAWNS = ("Controller", "RemoteViewPitch", "RemoteViewPitch16", "ReplayLastTransformUpdateTimeStamp")
_DEEPEST_ARRAY = 8


class Field(NamedTuple):
    name: str
    # Empty if it is not known.
    type: str = ""
    decode: Decoder = undecoded


_NAMELESS = Field("")


@functools.cache
def _engine_table() -> TypeTable:
    table = TypeTable(pointer_types("Object") + pointer_types("Class"))
    for one in engine_types():
        if one.sort == "class" or one.sort.startswith("enum"):
            table.update(pointer_types(one.name) if one.sort == "class" else enum_types(one.name))
    table.update(decoders.ENGINE_TYPES)
    return table


@functools.lru_cache(maxsize=1 << 14)
def _engine_type(checksum: int, parent: int, name: str, slot: int) -> str | None:
    """Classes inherit most of their fields."""
    return _engine_table().find(checksum, parent, name, slot)


def is_pawn(group: Group) -> bool:
    """A replay names no parent class, but these properties are APawn's and ACharacter's."""
    return any(export.name in _OF_PAWNS for export in group.fields.values())


class FieldTypes:
    def __init__(self, exports: Exports, parents: Mapping[str, str]) -> None:
        self._exports, self._parents = exports, parents
        self.movement: dict[str, ScaleFinder] = {}
        self._game_table, self._classes_in_table = TypeTable(), set[str]()
        self._groups_in_table = self._depth = 0
        # By lower-case name, the newest first.
        self._declared: dict[str, list[tuple[Any, Command]]] = defaultdict(list)
        for cls in reversed(list(DECLARED.values())):
            with contextlib.suppress(Error):  # A faulty class is reported where it is used.
                for command in self._commands(cls):
                    self._declared[command.checksum_parts[1].lower()].append((cls, command))

    def _commands(self, cls: Any) -> Iterator[Command]:
        if not ((schema := getattr(cls, "__schema__", None)) and schema.is_object):
            return
        self._add_class(schema.name)
        if any(PropFlag.REPLICATED in field.flags for field in schema.fields):
            yield from walk(commands_of(kind_of(cls, self._exports.versions)))
        catalog = catalog_for(self._exports.versions)
        for function in schema.functions.values():
            parameters = function.parameters if function.flags & NET else ()
            yield from walk(
                flatten((name, name, DeclaredSite(catalog, name, spec).declared) for name, spec, _ in parameters)
            )

    def _add_class(self, name: str) -> None:
        if name not in self._classes_in_table:
            self._classes_in_table.add(name)
            self._game_table.update(pointer_types(name))

    def field(self, group: Group, handle: int, array: int | None = None) -> Field:
        """`array` is the checksum of the array that the field is in."""
        if (field := group.typed.get(handle)) is None:
            if (export := group.fields.get(handle - 1)) is None:
                return _NAMELESS
            field = group.typed[handle] = self._resolve(group, handle, export, array)
        return field

    def members(self, group: Group | None, pieces: list[Piece], array: int | None = None) -> dict[str, Any]:
        """Values by name. A handle stands in for a name that is missing, and tells two of one name apart."""
        values = {}
        for handle, size, bits in pieces:
            field = self.field(group, handle, array) if group else _NAMELESS
            name = field.name if field.name and field.name not in values else f"{field.name}#{handle}"
            try:
                values[name] = field.decode(size, bits)
            except Error:
                values[name] = undecoded(size, bits)
        return values

    def _resolve(self, group: Group, handle: int, export: NetFieldExport, array: int | None) -> Field:
        name, checksum = export
        declared = self._declared.get(name.lower(), ())
        own_name = self._parents.get(group.name, group.name).lower()
        own = [one for one in declared if one[0].__schema__.name.lower() == own_name]
        if len(self._exports.groups) > self._groups_in_table:
            for path in list(self._exports.groups)[self._groups_in_table :]:
                if path.startswith("/Script/") and ":" not in path:
                    self._add_class(path.rpartition(".")[2])
            self._groups_in_table = len(self._exports.groups)
        places = [(parent, 0) for parent in (_PARENTS if array is None else (array,))]
        places += [
            (parent, slot) for _, one in declared for parent, _, slot in [one.checksum_parts] if parent is not None
        ]
        # A static array's elements have one name and consecutive handles.
        if slot := handle - 1 - group.first_handles[name]:
            places.append((0, slot))
        for parent, slot in dict.fromkeys(places):
            cpp_type = _engine_type(checksum, parent, name, slot)
            if cpp_type := cpp_type or self._game_table.find(checksum, parent, name, slot):
                if decode := self._decoder(cpp_type, group, export, own):
                    return Field(name, cpp_type, decode)
                break
        for _, command in declared:
            if spelled := _spelling(command, checksum):
                return Field(name, spelled, self._declared_decoder(command))
        if cpp_type:
            return Field(name, cpp_type)
        if len(own) == 1 and own[0][1].checksum is None:  # Its type has spellings that a declaration cannot tell.
            command = own[0][1]
            return Field(name, command.kind.type.param(0).name or "UObject*", self._declared_decoder(command))
        # From network version 17 an enum's checksum has a further part, whose form is not known.
        if name in ("Role", "RemoteRole") and array is None and ":" not in group.path:
            return Field(
                name, decoders.NET_ROLE, decoders.of_engine_type(decoders.NET_ROLE, self._exports) or undecoded
            )
        return Field(name)

    def _declared_decoder(self, command: Command) -> Decoder:
        is_reference = command.kind.type.name in ("ObjectProperty", "WeakObjectProperty")
        return decoders.reference(self._exports) if is_reference else decoders.of_kind(command.kind, self._exports)

    def _decoder(
        self, cpp_type: str, group: Group, export: NetFieldExport, own: list[tuple[Any, Command]]
    ) -> Decoder | None:
        if cpp_type == MOVEMENT:
            if group.path not in self.movement:
                version, scales = self._exports.net_version, _declared_scales(own)
                self.movement[group.path] = ScaleFinder(version, is_pawn=is_pawn(group), declared=scales)
            return self.movement[group.path].read
        if cpp_type == "TArray":
            return functools.partial(self._array, group, export)
        if cpp_type in decoders.ENGINE_TYPES:
            return decoders.of_engine_type(cpp_type, self._exports)
        if cpp_type.startswith(("E", "TEnumAsByte")):  # The numbers of its entries differ between engine versions.
            return self._declared_decoder(own[0][1]) if len(own) == 1 else decoders.enum_number
        return decoders.reference(self._exports)

    def _array(self, group: Group, export: NetFieldExport, size: int, bits: int) -> dict[str, Any]:
        source, elements = source_of(size, bits), []
        length = source.packed_int()
        while number := source.packed_int():
            if number > length and source.remaining == 8:  # An array that was shortened may end so.
                break
            elements.append((number - 1, read_stream(source)))
        if source.remaining not in (0, 8) or source.bits(source.remaining) or self._depth >= _DEEPEST_ARRAY:
            raise DecodeError("the bits are not an array's")
        self._depth += 1
        try:
            changed = [(index, self.members(group, pieces, export.checksum)) for index, pieces in elements]
        finally:
            self._depth -= 1
        # An element that is no struct has the array's name.
        listed = [{"Index": at, "Value": one[export.name] if [*one] == [export.name] else one} for at, one in changed]
        return {"Length": length, "Changed": listed}


def _spelling(command: Command, checksum: int) -> str | None:
    """The C++ type by which a declared value has this checksum, if there is one."""
    parent, name, slot = command.checksum_parts
    named = getattr(command.kind, "net_name", command.kind.type.param(0).name)
    if command.checksum is not None:
        return f"F{named}" if command.checksum == checksum else None
    return None if parent is None or not named else TypeTable(enum_types(named)).find(checksum, parent, name, slot)


def _declared_scales(own: list[tuple[Any, Command]]) -> Scales | None:
    for cls, command in own:
        with contextlib.suppress(AttributeError, LookupError):
            if isinstance(value := command.get(cls.__schema__.cdo), RepMovement):
                return Scales(value.location_scale, value.velocity_scale, value.rotation_bits)
    return None
