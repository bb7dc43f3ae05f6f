"""Rewriting tagged properties, read with no class, for another engine version.

Classic tags state less than 5.4 tags do. What the file lacks has to be supplied, and everything that is missing is
listed at once.
"""

from collections.abc import Mapping
from typing import Any

from archives.errors import EncodeError, Error, quote
from archives.save_header import MAGIC
from structops.core.bag import Bag, make_bag, shape_of, stored_values, tagged_values
from structops.core.catalog import Catalog, PropertySite, StructInfo
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.record import RecordKind
from structops.core.shape import Shape
from structops.core.tagged_struct import TaggedStruct
from structops.core.tags.tag import Tag, tag_step
from structops.core.tags.writer import write_tagged
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.embedded import Embedded
from structops.kinds.references import ObjectKind
from structops.kinds.structs import NATIVES

# The engine's tagged structs that saves often hold.
ENGINE_PACKAGES = {
    "Transform": "/Script/CoreUObject",
    "PrimaryAssetId": "/Script/CoreUObject",
    "PrimaryAssetType": "/Script/CoreUObject",
    "GameplayTag": "/Script/GameplayTags",
    "Key": "/Script/InputCore",
    "DataTableRowHandle": "/Script/Engine",
}
_LISTED = 20
ROUNDING = "doubles lose digits as floats"


class Rewriter:
    """`types` gives a whole path for a struct's or an enum's name, or for the label of a place that names none."""

    def __init__(self, catalog: Catalog, types: Mapping[str, str], *, lenient: bool = False) -> None:
        self._catalog = catalog
        self._types = types
        self._lenient = lenient
        # The paths of the values that have lost digits, if that is allowed.
        self.rounded: list[str] = []
        # What is wanted, and the first path that wants it.
        self._wanted: dict[str, str] = {}

    def bag(self, bag: Bag, layout: StructInfo, path: str = "") -> Bag:
        entries = [self.property(tag, value, layout, path) for tag, value in tagged_values(bag)]
        kept = [entry for entry in entries if entry]
        return make_bag(Shape(layout, tuple(tag for tag, _ in kept)), [value for _, value in kept])

    def property(self, tag: Tag, value: Any, layout: StructInfo, path: str = "") -> tuple[Tag, Any] | None:
        path += tag_step(tag)
        try:
            if type(value) is Opaque:
                raise EncodeError(f"declare {tag.type} or drop it, since its {len(value.data)} bytes are opaque")
            type_name = self._type(tag.type, tag.kind.site, path)
            plain = layout.new_tag(tag.name, type_name, tag.slot)
            new = layout.tag(plain.fields._replace(guid=tag.fields.guid, extension=tag.fields.extension))
            return new, self._value(tag.kind, value, new.kind, path)
        except Error as error:
            self._wanted.setdefault(error.cause, path)
            return None

    def embedded(self, old: Embedded, path: str) -> bytearray | None:
        """An array of bytes with its properties rewritten, or None if it has none that follow the file's versions."""
        if not isinstance(old.value, Bag) or not isinstance(old.kind, TaggedStruct) or old.head.startswith(MAGIC):
            return None
        catalog = self._catalog.inside()
        bag, ar = self.bag(old.value, catalog.layout(old.kind.layout.label), path), catalog.writer()
        write_tagged(ar, shape_of(bag), stored_values(bag))
        head, had_control = old.head, old.site.catalog.versions.tag_extensions
        if had_control != catalog.versions.tag_extensions:
            # Only an object has a control byte, and it ends by saying that it has no GUID.
            head = b"" if had_control else head + bytes(old.tail.startswith(bytes(4)))
        data = head + bytes(ar)
        if data + old.tail == old.data:
            return None
        return bytearray(Embedded(old.site, old.packing, old.is_counted, data, None, None, old.tail).encode())

    def finish(self) -> None:
        """Raise if anything was missing."""
        if self._wanted:
            wants = [f"{path.removeprefix('.')}: {cause}" for cause, path in self._wanted.items()]
            more = f"; and {len(wants) - _LISTED} more" if len(wants) > _LISTED else ""
            raise EncodeError(f"cannot rewrite for that engine: {'; '.join(wants[:_LISTED])}{more}")

    def _type(self, old: TypeName, site: PropertySite, path: str) -> TypeName:
        versions = self._catalog.versions
        if old.name in CONTAINERS:
            if not old.params:
                raise EncodeError("the file does not give the types in this empty container, so remove it")
            parts = ("key", "value") if old.name == "MapProperty" else ("element",)
            if old.name == "ArrayProperty" and versions.array_inner_tag and old.param(0).name == "StructProperty":
                return TypeName(old.name, (self._named(old.param(0), site.part("element"), path),))
            return TypeName(
                old.name,
                tuple(self._type(param, site.part(part), path) for param, part in zip(old.params, parts, strict=False)),
            )
        is_named = old.name in ("StructProperty", "EnumProperty") or (
            old.name == "ByteProperty" and (old.params or old.reading == "name")
        )
        return self._named(old, site, path) if is_named and (versions.complete_type_names or old.params) else old

    def _named(self, old: TypeName, site: PropertySite, path: str) -> TypeName:
        named, needs_package = old.param(0), self._catalog.versions.complete_type_names
        given = self._types.get(named.name or site.label)
        if given:
            package, _, name = given.rpartition(".")
            named = TypeName(name, (TypeName(package),) if package else ())
        elif named.name in ENGINE_PACKAGES and not named.params:
            named = named.of(TypeName(ENGINE_PACKAGES[named.name]))
        if not named.name or (needs_package and not named.params and named.name not in NATIVES):
            example = old.reading if old.reading in NATIVES else f"/Script/YourGame.{named.name or 'Name'}"
            what = "package of" if named.name else "name of what stands at"
            key = old.param(0).name or site.label
            self._wanted.setdefault(f"supply the {what} {quote(key)}, as in {key}={example}", path)
            named = (
                TypeName(old.reading)
                if old.reading in NATIVES
                else TypeName(named.name or site.label, (TypeName("/"),))
            )
        # A reading is kept only where it says that the name misleads.
        return TypeName(old.name, (named, *old.params[1:]), old.reading if old.reading.endswith(".tagged") else "")

    def _value(self, old: Kind[Any], value: Any, new: Kind[Any], path: str) -> Any:
        if value is None:
            return None
        if type(value) is Opaque:
            named = old.type.param(0)
            struct = f"{named.param(0).name}.{named.name}".removeprefix(".")
            raise EncodeError(f"declare {struct} or drop it, since its bytes are opaque")
        if isinstance(new, TaggedStruct) and isinstance(value, Bag):
            return self.bag(value, new.layout, path)
        if isinstance(value, bytearray) and (found := old.embedded(value)):
            return self.embedded(found[1], path) or value
        if isinstance(new, ObjectKind) and value in ("", "None"):
            return new.zero()
        if isinstance(old, TaggedStruct):
            raise EncodeError(f"{new.type} has a layout of its own, but the file has tagged properties here")
        # A record is converted whole, since its fields may differ from one version to the next.
        is_alike = (isinstance(old, type(new)) or old.type.name in CONTAINERS) and not isinstance(old, RecordKind)
        if is_alike and (old.parts or old.holds_tags):
            return old.map_parts(value, lambda step, part, item, into: self._value(part, item, into, path + step), new)
        # A type that was supplied may be another than the guess, but has the same fields in order.
        result = new.check(
            tuple(value) if old.size and old.type.reading and hasattr(value, "__struct_fields__") else value
        )
        if old.size and new.size and new.size < old.size and not old.identical(value, tuple(result), PortFlags.EXACT):
            if not self._lenient:
                raise EncodeError(f"{ROUNDING}; be lenient to allow that")
            self.rounded.append(path)
        return result
