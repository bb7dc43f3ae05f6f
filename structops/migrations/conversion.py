"""Loading a property whose tag has another type than its field. The first rule that fits is used:

1. An optional field takes a value of its inner type.
2. A container of the same sort is read as usual, and these rules apply to each element, key and value.
3. A struct that has only been renamed, by a redirect or in a Blueprint, loads as it is.
4. ConvertFromType: `scalar_conversions.py` lists the single values that load as others.
5. SerializeFromMismatchedTag: the struct's hook reads the old bytes, and returns True if it has taken them.
6. The value is lost. The engine keeps the default; here that is an error, unless the load is lenient.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from archives.errors import DecodeError
from archives.memory import Reader, Writer
from archives.numbers import I32
from structops.core.catalog import ROOT, Catalog, PropertySite
from structops.core.kind import Kind
from structops.core.opaque import Opaque
from structops.core.tags.guessing import read_property, skimmer
from structops.core.tags.tag import Tag
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.arrays import ByteArrayKind
from structops.migrations.scalar_conversions import Converter, converter
from structops.redirects import FullName, Redirects
from structops.reflection.session import ReportingKind, session_of
from structops.reflection.spec import DeclaredSite, DeclaredType, catalog_for
from structops.traits.hooks import has_hook

# Takes the value's bytes, the value that the field starts with, whether to merge with that, and a bool's value.
Conversion = Callable[[Reader, Any, bool, bool | None], Any]
_MOST_TAGS = 1000


class MismatchedTag(NamedTuple):
    """What `serialize_from_mismatched_tag` is told of the old value."""

    name: str
    # Such as "StructProperty", and in full, such as "StructProperty(Vector(/Script/CoreUObject))".
    type: str
    full_type: str
    struct_name: str
    # A bool has no bytes to read, since its value is in its tag.
    bool_value: bool = False

    @classmethod
    def of(cls, name: str, old: TypeName, truth: bool = False) -> "MismatchedTag":
        struct_name = old.param(0).name if old.name == "StructProperty" else ""
        return cls(name, old.name, str(old.read_as("")), struct_name, truth)

    def is_struct(self, name: str) -> bool:
        """Whether the old value is the struct of that name."""
        return self.struct_name.lower() == name.lower()


def type_stated_by(tag: Tag) -> TypeName | None:
    """A tag's type, unless its value has something to add."""
    stated = tag.fields.type
    if not tag.kind.site.catalog.versions.complete_type_names and stated.name in CONTAINERS:
        if stated.name == "ArrayProperty" or any(param.name == "ByteProperty" for param in stated.params):
            return None
        return stated
    return _settle_bytes(stated)


def stored_type(tag: Tag, window: Reader) -> TypeName:
    """A classic tag's type, with what only the value shows: an array's struct, and whether bytes are names."""
    stated = tag.fields.type
    if "ByteProperty" not in [param.name for param in stated.params]:
        return tag.kind.refine(window).type
    if stated.name == "ArrayProperty" and _is_a_count_of_bytes(window):
        return _settle_bytes(stated)
    if window.remaining <= 8 and not any(window.data[window.pos : window.end]):
        return stated
    found, value = read_property(Catalog(window.versions).layout(ROOT).tag(tag.fields), skimmer(window, window.pos))
    if type(value) is Opaque or found.kind.holds_nothing(value):
        return stated
    params = zip(stated.params, found.type.params, strict=True)
    return stated.of(*(_settle_bytes(seen) if given.name == "ByteProperty" else given for given, seen in params))


def _is_a_count_of_bytes(window: Reader) -> bool:
    return window.remaining > 4 and I32.unpack(window.data, window.pos) == window.remaining - 4


def _settle_bytes(type_name: TypeName) -> TypeName:
    if type_name.name in CONTAINERS:
        return type_name.of(*map(_settle_bytes, type_name.params))
    is_plain = type_name.name == "ByteProperty" and not type_name.params and not type_name.reading
    return type_name.read_as("byte") if is_plain else type_name


def is_same_struct(old: TypeName, spec: DeclaredType, redirects: Redirects | None) -> bool:
    """Whether a struct has only been renamed: by a redirect, or in a Blueprint, which keeps its GUID."""
    if not old.name == spec.type.name == "StructProperty":
        return False
    if len(old.params) > 1 and old.param(1) == spec.type.param(1):
        return True
    named = old.param(0)
    now = redirects.resolve("struct", FullName(named.param(0).name, "", named.name)) if redirects else named
    return now.name.lower() == spec.type.param(0).name.lower()


def has_moved(old: TypeName, redirects: Redirects) -> bool:
    """Whether a redirect gives a struct or an enum that a tag names another package."""
    if old.name in CONTAINERS:
        return any(has_moved(param, redirects) for param in old.params)
    name = FullName(old.param(0).param(0).name, "", old.param(0).name)
    return bool(name.package) and redirects.resolve("struct" if old.name == "StructProperty" else "enum", name) != name


def is_other_enum_form(old: TypeName, new: TypeName) -> bool:
    if old.name in CONTAINERS:
        return any(map(is_other_enum_form, old.params, new.params))
    return {old.name, new.name} == {"EnumProperty", "ByteProperty"}


def changed_leaves(
    old: TypeName, spec: DeclaredType, redirects: Redirects | None
) -> Iterator[tuple[Kind[Any], Kind[Any]]]:
    """The old and the new kind of each single value that needs more than a new name."""
    if spec.accepts(old) or is_same_struct(old, spec, redirects):
        return
    if spec.parts and old.name == spec.type.name:
        for index, part in enumerate(spec.parts):
            yield from changed_leaves(old.param(index), part, redirects)
    elif spec.type.name == "OptionalProperty":
        yield from changed_leaves(old, spec.parts[0], redirects)
    else:
        catalog = catalog_for()
        yield Catalog(catalog.versions).unhinted.kind(old), DeclaredSite(catalog, "", spec).declared


def takes_mismatched_tags(kind: Kind[Any]) -> bool:
    return has_hook(kind, "serialize_from_mismatched_tag")


def conversion_from(old: TypeName, site: DeclaredSite) -> Conversion:
    """What loads the value of a tag of the `old` type as the declared one."""
    spec = site.spec
    if spec.type.name == "OptionalProperty" != old.name:
        inner = DeclaredSite(site.catalog, site.name, spec.parts[0])
        convert = conversion_from(old, inner)
        return lambda window, start, merge, truth: convert(window, inner.declared.default(), False, truth)
    if spec.parts and old.name == spec.type.name and not spec.accepts(old):
        return _of_elements(old, site)
    if spec.accepts(old):
        return lambda window, start, merge, truth: site.kind(old).load(window, start, merge) if truth is None else truth
    return _Converting(old, site, spec).whole


def _of_elements(old: TypeName, site: DeclaredSite) -> Conversion:
    def element(index: int, part: DeclaredType) -> DeclaredType:
        stored = old.param(index)
        if part.accepts(stored) or not stored.name:
            return part
        return DeclaredType(stored, lambda type_name, inner_site: _Converting(stored, inner_site, part))

    spec = site.spec
    parts = tuple(element(index, part) for index, part in enumerate(spec.parts))
    is_array = old.name == "ArrayProperty"
    reading = DeclaredType(old, None if is_array else spec.build, parts)
    kind = DeclaredSite(site.catalog, site.name, reading).declared
    if isinstance(site.declared, ByteArrayKind):
        return lambda window, start, merge, truth: site.declared.check(kind.load(window, start, merge))
    return lambda window, start, merge, truth: kind.load(window, start, merge)


class _Converting(ReportingKind):
    """Reads a value of the old type, and gives one of the new."""

    def __init__(self, old: TypeName, site: PropertySite, spec: DeclaredType) -> None:
        super().__init__(old, site)
        self._spec = spec
        self._old = Catalog(site.catalog.versions).unhinted.kind(old)
        self._new: Any = DeclaredSite(site.catalog, site.name, spec).declared

    @cached_property
    def _change(self) -> Converter | None:
        return converter(self._old, self._new)

    def zero(self) -> Any:
        return self._new.zero()

    def check(self, value: Any) -> Any:
        return self._new.check(value)

    def own(self, value: Any) -> Any:
        return self._new.own(value)

    def write(self, ar: Writer, value: Any) -> None:
        raise AssertionError("a converted value is written by its field's own kind")

    def whole(self, ar: Reader, start: Any, merge: bool, truth: bool | None) -> Any:
        """A property, whose bytes end where `ar` does."""
        session = session_of(ar)
        if is_same_struct(self.type, self._spec, session.redirects):
            return self._new.load(ar, start, merge)
        if change := self._change:
            return self._changed(ar, change) if truth is None else change(truth, session)
        value = self._by_hook(ar.window(ar.pos, ar.end), start, truth, to_the_end=True)
        ar.pos = ar.end
        return value

    def read(self, ar: Reader) -> Any:
        """An element, whose end only the old type can show."""
        if is_same_struct(self.type, self._spec, session_of(ar).redirects):
            return self._new.read(ar)
        if change := self._change:
            return self._changed(ar, change)
        # This outlives the file, and so must not gather the tags of every one.
        catalog = self._old.site.catalog
        if sum(layout.size + layout.trie_size for layout in list(catalog.layouts.values())) > _MOST_TAGS:
            self._old = Catalog(catalog.versions).unhinted.kind(self.type)
        skipped = skimmer(ar, ar.pos)
        skipped.context = None
        try:
            old = self._old.read(skipped)
        except DecodeError:  # A game's own native struct, which only the hook can read.
            return self._by_hook(ar, self._new.default(), None, to_the_end=False)
        is_bool = self.type.name == "BoolProperty"
        window, ar.pos = ar.window(skipped.pos if is_bool else ar.pos, skipped.pos), skipped.pos
        return self._by_hook(window, self._new.default(), bool(old) if is_bool else None, to_the_end=True)

    def _changed(self, ar: Reader, change: Any) -> Any:
        plain = ar.window(ar.pos, ar.end)
        plain.context = None
        old, ar.pos = self._old.read(plain), plain.pos
        return change(old, session_of(ar))

    def _by_hook(self, ar: Reader, start: Any, truth: bool | None, *, to_the_end: bool) -> Any:
        session, offset, old = session_of(ar), ar.pos, self.type
        is_hooked = takes_mismatched_tags(self._new)
        if is_hooked:
            tag = MismatchedTag.of(self.site.name, old, bool(truth))
            # On a copy, so that a hook which declines half way leaves nothing behind.
            instance = self._new.copy(start)
            if self._new.load_mismatched(ar, instance, tag):
                if to_the_end and ar.remaining:
                    session.lose(f"the hook left {ar.remaining} bytes of the {old} unread", ar.pos)
                return instance
        cause = f"the file has {old.read_as('')}, where {self._spec.type} is declared"
        cause += ", and its hook declines that" if is_hooked else ", and no converter"
        if not to_the_end:
            raise DecodeError(cause, offset=offset)
        are_structs = old.name == self._spec.type.name == "StructProperty"
        hint = (
            "if it is the same struct, give the class its name with path=, or a redirect"
            if are_structs
            else "add a migration step"
        )
        session.lose(cause, offset, hint)
        return start
