"""A `Nested` field: an array of bytes on disk, and in Python the object or struct that the game serialized into it.

The game does that with an archive of its own, which has the enclosing file's versions and stores names as text. What
stands around the properties is remembered by the instance, as its tags are, and is written again as it was.
"""

import contextlib
import sys
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from archives.bits.archive import BitArchive
from archives.errors import DecodeError, EncodeError, Error, quote
from archives.io.json_text import bytes_from_json, convert
from archives.memory import Reader, Writer
from archives.numbers import I32
from archives.save_header import MAGIC, SaveHeader
from archives.versions import NEWEST, Versions
from archives.wrappers import stack
from archives.wrappers.base import Wrapper
from archives.wrappers.game_header import after_sizes
from structops.classes.struct_kind import struct_spec
from structops.core.catalog import ROOT, Catalog, PropertySite
from structops.core.kind import Child, Kind, Strategies
from structops.core.opaque import Opaque
from structops.core.paths import Step
from structops.core.port_flags import PortFlags
from structops.core.tags.guessing import skimmer
from structops.core.tags.reader import read_tagged
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput
from structops.delta.loaded_tags import LoadedTags
from structops.redirects import FullName, joined
from structops.reflection.schema import UNKNOWN_PACKAGE, Schema, schemas
from structops.reflection.session import Session, session_of
from structops.reflection.spec import DeclaredSite, catalog_for
from structops.traits.flags import ANY_SERIALIZER, Trait

_CLASS, _PREFIX, _TAIL, _PACKING, _COUNTED = "$class", "$prefix", "$tail", "$packing", "$counted"
_CONTROL = "$control"
_LONGEST_PREFIX = 1024
# UObject::Serialize ends by saying that the object has no GUID.
_NO_GUID = bytes(4)


class Nesting(NamedTuple):
    """All of an array but the properties."""

    # A save's header, or the game's own bytes.
    prefix: bytes = b""
    # Whether the properties start with a control byte under the engines that have one, as an object's do.
    has_control: bool = False
    tail: bytes = b""
    packing: Wrapper | None = None
    # Whether the unpacked bytes start with their own count.
    is_counted: bool = False
    # Another packer's stream cannot always be made again, so it is kept with what it unpacks to.
    packed: tuple[bytes, bytes] | None = None
    # The class that the file names, if it is not declared.
    undeclared: str = ""


class _NestedTags(LoadedTags):
    nesting: Nesting


def nesting_of(instance: Any) -> Nesting | None:
    return getattr(instance.__loaded__, "nesting", None)


def remember_nesting(instance: Any, nesting: Nesting, versions: Versions) -> None:
    loaded = _NestedTags(*(instance.__loaded__ or LoadedTags(versions, ())))
    loaded.nesting = nesting
    object.__setattr__(instance, "__loaded__", loaded)


class NestedKind(Kind[Any]):
    """Its values are an instance, None for an empty array, or Opaque for bytes that hold no properties."""

    holds_tags = holds_objects = True

    def __init__(
        self, type_name: TypeName, site: PropertySite, cls: Any, class_from: str | None, save_game_only: bool, home: str
    ) -> None:
        """`home` is the module that declares the field. Its classes go before others of the same path."""
        super().__init__(type_name, site)
        self.cls, self.class_from = cls, class_from
        self._save_game_only, self._home = save_game_only, home

    def zero(self) -> Any:
        return None

    def own(self, value: Any) -> Any:
        if value is None or type(value) in (Opaque, self.cls) or (self.class_from and isinstance(value, self.cls)):
            return value
        hint = "class_from= lets it hold a subclass" if isinstance(value, self.cls) else None
        raise self.needs(f"a {self.cls.__name__} or None", value, hint)

    def check(self, value: Any) -> Any:
        return self.copy(value)

    def copy(self, value: Any) -> Any:
        return value.__schema__.copy(value) if _is_instance(self.own(value)) else value

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        if type(self.own(a)) is not type(self.own(b)):
            return False
        return bool(a.__schema__.identical(a, b, flags) if _is_instance(a) else a == b)

    def classes(self) -> list[Schema]:
        """The declared class, and its subclasses that the field's own module declares."""
        module = vars(sys.modules.get(self._home, sys)).values() if self.class_from else ()
        found = (one for one in module if isinstance(one, type) and issubclass(one, self.cls))
        own: Iterator[Any] = (
            one for one in (self.cls, *found) if one is self.cls or not one.__module__.startswith("structops.")
        )
        return [one.__schema__ for one in dict.fromkeys(own)]

    def strategy(self, st: Strategies, depth: int) -> Any:
        classes = self.classes() if depth < 3 else []
        return st.one_of(st.none(), *(st.instances_of(schema, depth) for schema in classes))

    def children(self, value: Any) -> Iterator[Child] | None:
        return self._kind(type(value)).children(value) if _is_instance(value) else None

    def child(self, value: Any, step: Step) -> tuple[Kind[Any], Any]:
        return self._kind(type(value)).child(value, step) if _is_instance(value) else super().child(value, step)

    def put(self, value: Any, step: Step, child: Any) -> None:
        self._kind(type(value)).put(value, step, child)

    def _kind(self, cls: Any, versions: Versions = NEWEST) -> Any:
        binding = cls.__schema__.binding(catalog_for(versions))
        binding.whole = binding.whole or DeclaredSite(binding.catalog, "Value", struct_spec(cls.__schema__)).declared
        return binding.whole

    # Classes

    def _declared(self, path: str) -> Any:
        """The class that a path or a bare name means, or None."""
        wanted = FullName.parse(path)
        found = [
            schema
            for schema in schemas()
            if schema.name.lower() == wanted.name.lower() and issubclass(schema.cls, self.cls)
            if not (schema.path_is_given and wanted.package) or schema.package.lower() == wanted.package.lower()
        ]
        return min(found, key=lambda schema: schema.cls.__module__ != self._home).cls if found else None

    def _named_class(self, session: Session) -> str:
        """What the field `class_from` of the struct being loaded or saved says."""
        named = getattr(session.holder, self.class_from or "", None)
        path = str(getattr(named, "path", named) or "")
        path = "" if path == "None" else path
        return str(session.redirects.resolve("class", FullName.parse(path))) if path and session.redirects else path

    # Bytes

    def read(self, ar: Reader) -> Any:
        return self._read(ar, self._named_class(session_of(ar)))

    def _read(self, ar: Reader, path: str) -> Any:
        stored = bytes(ar.blob())
        if not stored:
            return None
        session, offset = session_of(ar), ar.pos - len(stored)
        packing, data = stack.unpack(stored)
        packing, data = (packing, data) if packing else after_sizes(data) or (None, data)
        is_counted = bool(packing) and len(data) > 4 and I32.unpack(data) == len(data) - 4
        packed, data = (data, stored) if packing else None, data[4 * is_counted :]
        cls = self._declared(path) if path else self.cls
        schema: Schema = (cls or self.cls).__schema__
        try:
            header, start = _header_of(data)
            versions = header.versions() if header else _without_tables(ar.versions)
            first = start if schema.traits & (ANY_SERIALIZER | Trait.IMMUTABLE) else _first_tag(data, start, versions)
            if first is None:
                reason = f"these {len(data)} bytes hold no properties of a {schema.name}"
                warnings.warn(f"{self.site.name}: {reason}, and are kept as Opaque", stacklevel=2)
                return Opaque(stored, reason, offset)
            inner = Reader(data, versions)
            inner.pos, inner.depth, inner.context = first, ar.depth + 1, self._session_inside(session, schema)
            value = self._kind(schema.cls, versions).load(inner, schema.starting_from(schema.cdo), True)
        except Error as error:
            error.offset = offset + (0 if packing else error.offset or 0)
            raise
        is_object = schema.is_object or data.startswith(_NO_GUID, inner.pos)
        has_control = first > start and data[first - 1] == 0 if versions.tag_extensions else is_object
        prefix = data[: first - (has_control and versions.tag_extensions)]
        if header and header.save_class and (now := session.redirect_path(header.save_class)) != header.save_class:
            prefix = _bytes_of(header._replace(save_class=now)) + prefix[start:]
        nesting = Nesting(prefix, has_control, data[inner.pos :], packing, is_counted, packed, "" if cls else path)
        remember_nesting(value, nesting, versions)
        return value

    def _session_inside(self, session: Session, schema: Schema) -> Session:
        own, outer = schema.redirects, session.redirects
        return session._replace(
            save_game_only=session.save_game_only or self._save_game_only,
            redirects=joined(own, outer) if own is not outer else own,
            link=None,
            resolve=None,
            holder=None,
        )

    def write(self, ar: Writer, value: Any) -> None:
        if _is_instance(self.own(value)) and self.class_from:
            path = self._named_class(session_of(ar))
            if (cls := (path and self._declared(path)) or self.cls) is not type(value):
                cause = f"this {type(value).__name__} would load as a {cls.__name__}"
                raise EncodeError(cause, hint=f"set {self.class_from} to {quote(value.__schema__.path)}")
        self._write(ar, value)

    def _write(self, ar: Writer, value: Any) -> None:
        stored = self._stored(ar, value) if _is_instance(value) else value.data if value else b""
        ar.buffer += I32.pack(len(stored)) + stored

    def _stored(self, ar: Writer, value: Any) -> bytes:
        schema: Schema = value.__schema__
        nesting = nesting_of(value) or _usual_nesting(schema)
        header, start = _header_of(nesting.prefix)
        inner = Writer(header.versions() if header else _without_tables(ar.versions))
        if inner.versions.complete_type_names and value.__loaded__:
            _refuse_unknown_packages(schema, value.__loaded__.versions)
        inner.depth, inner.context = ar.depth + 1, self._session_inside(session_of(ar), schema)
        self._kind(type(value), inner.versions).save(inner, value, schema.cdo, True)
        prefix = nesting.prefix
        if header is None:
            ar.used_versions.update(inner.used_versions)
        elif inner.used_versions:
            listed = dict(header.custom_versions) | inner.used_versions
            prefix = _bytes_of(header._replace(custom_versions=tuple(listed.items()))) + prefix[start:]
        data = prefix + bytes(nesting.has_control and inner.versions.tag_extensions) + bytes(inner) + nesting.tail
        data = I32.pack(len(data)) + data if nesting.is_counted else data
        if nesting.packed and nesting.packed[0] == data:
            return nesting.packed[1]
        return nesting.packing.wrap(data) if nesting.packing else data

    def net(self, ar: BitArchive, value: Any) -> Any:
        """With its class, since the field that names that may be sent at another time."""
        path = ar.string(value.__schema__.path if ar.saving and _is_instance(value) else "")
        if ar.loading:
            return self._read(Reader(ar.raw(ar.packed_int())), path)
        writer = Writer()
        self._write(writer, self.own(value))
        ar.raw(ar.packed_int(writer.tell()), bytes(writer))
        return value

    # JSON

    def to_json(self, value: Any, out: JsonOutput) -> object:
        if not _is_instance(self.own(value)):
            return value.data.hex() if value else None
        usual = _usual_nesting(value.__schema__)
        nesting = nesting_of(value) or usual
        members = self._kind(type(value)).to_json(value, out)
        around = {
            _CLASS: value.__schema__.path if type(value) is not self.cls else None,
            _PREFIX: nesting.prefix.hex() or None,
            _CONTROL: nesting.has_control if nesting.has_control != usual.has_control else None,
            _TAIL: nesting.tail.hex() if nesting.tail != usual.tail else None,
            _PACKING: msgspec.to_builtins(nesting.packing),
            _COUNTED: nesting.is_counted or None,
        }
        around = {key: item for key, item in around.items() if item is not None}
        return around | members if isinstance(members, dict) else members

    def from_json(self, data: object) -> Any:
        if data is None or isinstance(data, str):
            return Opaque(bytes_from_json(data)) if data else None
        if not isinstance(data, dict):
            return self._kind(self.cls).from_json(data)
        members = type(data)(data)
        path, packing = members.pop(_CLASS, None), members.pop(_PACKING, None)
        if not (cls := self._declared(str(path)) if path else self.cls):
            raise EncodeError(f"{quote(str(path))} is not a declared {self.cls.__name__}")
        if packing is not None:
            name = packing.get("wrapper") if isinstance(packing, dict) else packing
            packing = convert(packing, stack.wrapper_named(str(name)), _PACKING)
        usual = _usual_nesting(cls.__schema__)
        nesting = usual._replace(
            prefix=bytes_from_json(members.pop(_PREFIX, "")),
            has_control=members.pop(_CONTROL, usual.has_control) is True,
            tail=bytes_from_json(members.pop(_TAIL, usual.tail.hex())),
            packing=packing,
            is_counted=members.pop(_COUNTED, False) is True,
        )
        value = self.own(self._kind(cls).from_json(members))
        if nesting != usual:
            remember_nesting(value, nesting, NEWEST)
        return value


def _is_instance(value: Any) -> bool:
    return value is not None and type(value) is not Opaque


def _usual_nesting(schema: Schema) -> Nesting:
    return Nesting(has_control=schema.is_object, tail=_NO_GUID if schema.is_object else b"")


def _without_tables(versions: Versions) -> Versions:
    return catalog_for(versions).inside().versions if versions.policies else versions


def _header_of(data: bytes) -> tuple[SaveHeader | None, int]:
    """A whole save has versions of its own."""
    if not data.startswith(MAGIC):
        return None, 0
    ar = Reader(data)
    return SaveHeader().serialize(ar), ar.pos


def _bytes_of(header: SaveHeader) -> bytes:
    ar = Writer()
    header.serialize(ar)
    return bytes(ar)


def _first_tag(data: bytes, start: int, versions: Versions) -> int | None:
    """Where the properties start. A prefix holds none, so that a damaged first tag is not taken for one."""
    type_at = data.find(b"Property\0", start)
    end = min(len(data) if type_at < 0 else type_at, start + _LONGEST_PREFIX)
    layout, empty = Catalog(versions).layout(ROOT), None
    for at in range(start, min(end, len(data) - 4)):
        # A tag starts with its name, and that with its length.
        if 1 < abs(I32.unpack(data, at)) <= _LONGEST_PREFIX:
            with contextlib.suppress(DecodeError):
                if read_tagged(skimmer(Reader(data, versions), at), layout)[0].tags:
                    return at
                empty = at if empty is None else empty
    return empty if type_at < 0 or (empty is not None and empty <= start + 1) else None


def _refuse_unknown_packages(root: Schema, was: Versions) -> None:
    named = (part.type.param(0) for one in root.reach for field in one.fields for part in field.spec.walk())
    guessed = () if was.complete_type_names else (one.name for one in named if one.param(0).name == UNKNOWN_PACKAGE)
    if names := ", ".join(dict.fromkeys(guessed)):
        cause = f"5.4 tags give each type's path, and the declarations lack those of {names}"
        raise EncodeError(cause, hint=f"put the real package and name in place of each {UNKNOWN_PACKAGE}")
