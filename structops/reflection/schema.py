"""A declared class at run time (UScriptStruct, UClass): its fields, its traits and its class default object."""

from __future__ import annotations

import itertools
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from archives.errors import Error, SchemaError, member_step, suggest
from archives.guid import Guid
from archives.versions import CustomVersion
from structops.core.catalog import Catalog, StructInfo
from structops.core.kind import Kind
from structops.core.memo import Memo
from structops.core.port_flags import STRICT, PortFlags
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName, struct_type
from structops.redirects import FullName, Redirects, fingerprint, property_chain
from structops.reflection.copying import copy_plain, with_memory_of
from structops.reflection.fields import CLASS_FROM, NO_DEFAULT, NOT_LOADED, Metadata, PropFlag, Replication
from structops.reflection.spec import DeclaredSite, DeclaredType, catalog_for
from structops.traits.flags import Trait
from structops.traits.hooks import Hooks

DEFAULT_PACKAGE = "/Script/Game"
# What `infer` writes where a classic tag gives no package, or no name either.
UNKNOWN_PACKAGE = "/Script/Unknown"

_MOST_TAGS, _MOST_STEPS, _MOST_PLANS = 1000, 2000, 64
# Held while any CDO is built, since one may need others.
_building = threading.RLock()
_serials = itertools.count()
# Every declared class, oldest first. It is weak so that a class made in a test can go away.
DECLARED: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


def register(cls: type) -> None:
    DECLARED[next(_serials)] = cls


def unregister(cls: type) -> None:
    for serial in [serial for serial, declared in DECLARED.items() if declared is cls]:
        del DECLARED[serial]


def schema_at(path: str, *, is_object: bool, prefer: str = "") -> Schema | None:
    """The class at a path. Of several, the newest wins within a module, and only the module `prefer` across them."""
    found = [schema for schema in schemas() if schema.path == path and schema.is_object == is_object]
    found = [schema for schema in found if schema.cls.__module__ == prefer] or found
    if len(modules := sorted({schema.cls.__module__ for schema in found})) > 1:
        raise SchemaError(f"{' and '.join(modules)} both declare {path}", hint="give one of them another path=")
    return found[0] if found else None


def schemas() -> Iterator[Schema]:
    """The schemas of all structs and objects, the newest first."""
    return (cls.__schema__ for cls in reversed(list(DECLARED.values())) if hasattr(cls, "__schema__"))


class Field(NamedTuple):
    attribute: str
    name: str
    was: tuple[str, ...]
    spec: DeclaredType
    default: Any
    flags: PropFlag
    dim: int | None
    guid: Guid | None
    replication: Replication
    metadata: Metadata

    @property
    def class_from(self) -> str | None:
        return self.metadata.meta.get(CLASS_FROM) if self.spec.is_nested else None

    def loads(self, slot: int) -> bool:
        """Whether an unfiltered load gives this field a tag of its name at that slot."""
        return slot < (self.dim or 1) and not self.flags & NOT_LOADED

    def place(self, values: dict[str, Any], slot: int) -> tuple[Any, Any]:
        """What holds one slot's value among an instance's attributes, and its key there."""
        return (values[self.attribute], slot) if self.dim else (values, self.attribute)


class BoundField(NamedTuple):
    """A field under one engine version."""

    field: Field
    # The kind of the whole field, and the site of what one tag holds: for a static array, that is a slot.
    kind: Kind[Any]
    site: DeclaredSite

    @property
    def step(self) -> str:
        return member_step(self.field.name)


class BoundSchema:
    """A class's members under one engine version, in the order that the engine writes them."""

    def __init__(self, schema: Schema, catalog: Catalog) -> None:
        self.schema = schema
        self.catalog = catalog
        self._layout: StructInfo | None = None
        self.declared_tags: dict[tuple[str, int, Guid | None], Tag] = {}
        # The kind of an instance on its own, and the code that has been generated for the class.
        self.whole: Kind[Any] | None = None
        self.generated: Any = None
        # What `delta/` has decided for each tag, and for each list of tags, that the class has met.
        most = _MOST_PLANS + 4 * sum(field.dim or 1 for field in schema.fields)
        self.loaders: Memo[object, Any] = Memo(most)
        self.savers: Memo[object, Any] = Memo(most)
        self.load_plans: Memo[object, Any] = Memo(_MOST_PLANS)
        self.save_plans: Memo[object, Any] = Memo(_MOST_PLANS)
        self.members: list[BoundField] = []
        for field in schema.fields:
            whole = DeclaredSite(catalog, field.name, field.spec)
            site = DeclaredSite(catalog, field.name, field.spec.parts[0]) if field.dim else whole
            self.members.append(BoundField(field, whole.declared, site))
        self.by_name = {name.lower(): member for member in self.members for name in member.field.was}
        self.by_name |= {member.field.name.lower(): member for member in self.members}

    def member_for(self, name: str, redirects: Redirects | None) -> BoundField | None:
        """The field that a file's property of this name belongs to."""
        return self.by_name.get((self.schema.current_name(name, redirects) if redirects else name).lower())

    @property
    def layout(self) -> StructInfo:
        """The tags that this class has been read and written with. It starts afresh before files can make it large."""
        layout, allowed = self._layout, 4 * len(self.members)
        if layout is None or layout.size > _MOST_TAGS + allowed or layout.trie_size > _MOST_STEPS + allowed:
            layout = self._layout = Catalog(self.catalog.versions).layout(self.schema.name)
            for memo in (self.loaders, self.savers, self.load_plans, self.save_plans):
                memo.clear()
        return layout


class Schema:
    def __init__(self, cls: Any, parent: Schema | None, traits: Trait, hooks: Hooks, *, is_object: bool) -> None:
        self.cls = cls
        self.parent = parent
        self.traits = traits
        self.hooks = hooks
        self.is_object = is_object
        self.package = DEFAULT_PACKAGE
        self.name: str = cls.__name__
        self.path_is_given = False
        self.guid: Guid | None = None
        self.version: CustomVersion | None = None
        self.frozen = self.strict = False
        self.nearest_attribute = lru_cache(maxsize=256)(self._nearest_attribute)
        self.metadata = Metadata()
        self.config: str | None = parent.config if parent else None
        self.redirects: Redirects | None = parent.redirects if parent else None
        self.steps: list[Any] = []
        # By lower-case name, the parent's first.
        self.functions: dict[str, Any] = {}
        # How it is replicated, once it has been.
        self.protocol: Any = None
        self.update_interval: int = parent.update_interval if parent else 1
        self.unreflected: dict[str, Any] = dict(parent.unreflected) if parent else {}
        # Called on first use if an annotation names a class that did not exist yet.
        self.resolve_fields: Callable[[], tuple[Field, ...]] = tuple
        self.cdo_if_built: Any = None
        self._builder: int | None = None
        self.as_constructed: dict[str, Any] = {}
        self._bindings: dict[Any, Any] = {}
        self._names: Memo[object, str] = Memo(_MOST_TAGS)

    @property
    def path(self) -> str:
        return f"{self.package}.{self.name}" if self.package else self.name

    @cached_property
    def type(self) -> TypeName:
        named = struct_type(self.name, self.package or DEFAULT_PACKAGE)
        return named.of(*named.params, TypeName(self.guid.hyphenated())) if self.guid else named

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """A class's own fields come before its parent's, as in the engine."""
        return self.resolve_fields()

    @cached_property
    def attributes(self) -> list[str]:
        return [field.attribute for field in self.fields]

    @cached_property
    def members(self) -> list[BoundField]:
        """For the operations that are the same under every version."""
        return self.binding(catalog_for()).members

    @property
    def lineage(self) -> list[Schema]:
        """This class, then its parents."""
        return [self, *self.parent.lineage] if self.parent else [self]

    @cached_property
    def version_lines(self) -> list[CustomVersion]:
        return [owner.version for owner in self.lineage if owner.version]

    @cached_property
    def reach(self) -> list[Schema]:
        """This class and every struct that its fields can hold or nest, at any depth."""
        found = [self]
        for schema in found:
            parts = (part for field in schema.fields for part in field.spec.walk())
            held = (part.cls for part in parts if part.type.name == "StructProperty" or part.is_nested)
            found += {cls.__schema__: None for cls in held if cls and cls.__schema__ not in found}
        return found

    def current_name(self, name: str, redirects: Redirects | None, *, is_former: bool = False) -> str:
        """What a property is called now, after redirects and `was`.

        A chain of redirects ends at the first name that a field has, unless `is_former` says that it is another.
        """
        key = name, is_former, redirects is not None and fingerprint(redirects)
        return self._names.get(key) or self._names.keep(key, self._current_name(name, redirects, is_former))

    def _current_name(self, name: str, redirects: Redirects | None, is_former: bool) -> str:
        by_name = self.binding(catalog_for()).by_name
        chain = [name, *self.redirected_names(name, redirects)]
        chain = chain[1:] if is_former and chain[1:] else chain
        name = next(filter(self.has_field, chain), chain[-1])
        member = by_name.get(name.lower())
        return member.field.name if member else name

    def current_names(self, names: Iterable[str], redirects: Redirects | None) -> dict[str, str]:
        """For one struct's properties. If one is renamed to another's name, then that other is the one of old."""
        now = {name: self.current_name(name, redirects) for name in names}
        while redirects:
            taken = {new.lower() for name, new in now.items() if new.lower() != name.lower()}
            displaced = (name for name, new in now.items() if name.lower() == new.lower() in taken)
            moved = {name: self.current_name(name, redirects, is_former=True) for name in displaced}
            if all(now[name] == new for name, new in moved.items()):
                break
            now |= moved
        return now

    def redirected_names(self, name: str, redirects: Redirects | None) -> list[str]:
        """The names that redirects give a property, one after another."""
        owners = ((FullName(owner.package, owner.name, name), owner.is_object) for owner in self.lineage)
        return next(filter(None, (property_chain(redirects, *owner) for owner in owners)), []) if redirects else []

    def has_field(self, name: str) -> bool:
        member = self.binding(catalog_for()).by_name.get(name.lower())
        return member is not None and member.field.name.lower() == name.lower()

    def _nearest_attribute(self, name: str) -> str | None:
        """The field that a name is, or is close to: as Python spells it, or as files do."""
        import difflib

        spellings = {one.lower(): field.attribute for field in self.fields for one in (field.name, *field.was)}
        spellings |= {field.attribute.lower(): field.attribute for field in self.fields}
        if name in spellings.values():
            return name
        # Two letters that have changed places count for too much in a short name.
        close = difflib.get_close_matches(name.lower(), spellings, n=1, cutoff=0.8)
        close = close or [one for one in spellings if sorted(one) == sorted(name.lower())]
        return spellings[close[0]] if close else None

    def binding(self, catalog: Catalog) -> BoundSchema:
        held, key = (catalog.bindings, self) if catalog.versions.policies else (self._bindings, catalog)
        found: BoundSchema = held.get(key) or held.setdefault(key, BoundSchema(self, catalog))
        return found

    # Construction

    @property
    def cdo(self) -> Any:
        if self.cdo_if_built is None:
            with _building:
                if self._building_cdo:
                    raise SchemaError(f"{self.name} contains itself", hint="hold it in a list or as an optional")
                self._builder = threading.get_ident()
                try:
                    self.cdo_if_built = self._build_cdo() if self.cdo_if_built is None else self.cdo_if_built
                finally:
                    self._builder = None
        return self.cdo_if_built

    @property
    def _building_cdo(self) -> bool:
        return self._builder == threading.get_ident()

    def new(self) -> Any:
        """UScriptStruct::InitializeStruct."""
        if self._building_cdo:
            return self.cdo
        return self.zeroed() if Trait.ZERO_CONSTRUCTOR in self.traits else self.cls()

    def zeroed(self) -> Any:
        """An instance of all zeros at every depth, for which no constructor has run."""
        return self._filled({member.field.attribute: member.kind.zero() for member in self.members})

    def starting_from(self, baseline: Any) -> Any:
        """A new instance with the values of an archetype or the CDO, to load a delta onto."""
        if "__copy__" in self.hooks:
            return self.copy(baseline)
        if baseline is self.cdo_if_built and self.is_plain:
            return self._filled(self._copied_fields(baseline))
        instance = self.new()
        if baseline is not self.cdo or self._has_constructor or Trait.ZERO_CONSTRUCTOR in self.traits:
            # An object keeps the subobjects that its own constructor made.
            values = self._copied_fields(baseline).items()
            vars(instance).update(
                {
                    name: value
                    for name, value in values
                    if not _is_inside(value, baseline) or not _is_inside(vars(instance)[name], instance)
                }
            )
        return instance

    def initialize(self, instance: Any, given: dict[str, Any]) -> None:
        """The body of the generated `__init__`."""
        zero = Trait.ZERO_CONSTRUCTOR in self.traits
        values, configured = vars(instance), self._configured(given) if self.as_constructed else ()
        for field, kind, _ in self.members:
            if field.attribute in given:
                values[field.attribute] = given.pop(field.attribute)
            else:
                values[field.attribute] = kind.zero() if zero else self._starting_value(field, kind)
        for attribute, default in self.unreflected.items():
            values[attribute] = given.pop(attribute) if attribute in given else copy_plain(default)
        for unknown in given:
            hint = suggest(unknown, values) or "it has none"
            raise TypeError(f"{self.cls.__name__} has no field {unknown!r} ({hint})")
        if hasattr(instance, "__post_init__") and not zero:
            object.__setattr__(instance, "__thawed__", True)
            instance.__post_init__()
            object.__setattr__(instance, "__thawed__", False)
            values.update(
                {field.attribute: kind.copy(getattr(self.cdo, field.attribute)) for field, kind, _ in configured}
            )

    def _configured(self, given: dict[str, Any]) -> list[BoundField]:
        """The config fields that LoadConfig has changed in the CDO, and whose values go before the constructor's."""
        return [
            member
            for member in self.members
            if PropFlag.CONFIG in member.field.flags and (attribute := member.field.attribute) not in given
            if not member.kind.identical(getattr(self.cdo, attribute), self.as_constructed[attribute], STRICT)
        ]

    # Field by field: what a struct does without a hook

    def copy_fields(self, source: Any) -> Any:
        values = self._copied_fields(source)
        instance = self._filled(values)
        vars(instance).update({name: copy_plain(value) for name, value in vars(source).items() if name not in values})
        return with_memory_of(source, instance)

    def same_fields(self, a: Any, b: Any, flags: PortFlags) -> bool:
        for member in self.members:
            attribute = member.field.attribute
            try:
                if not member.kind.identical(getattr(a, attribute), getattr(b, attribute), flags):
                    return False
            except Error as error:
                raise error.within(member.step) from None
        return True

    # With the hook, if there is one

    def copy(self, source: Any) -> Any:
        if "__copy__" not in self.hooks:
            return self.copy_fields(source)
        copied = self.hooks.call("__copy__", source)
        if type(copied) is not self.cls:
            raise SchemaError(f"{self.cls.__name__}.__copy__ must return a {self.cls.__name__}")
        if copied is source:  # Loading changes a copy in place, even a frozen one.
            if not self.frozen:
                raise SchemaError(f"{self.cls.__name__}.__copy__ must return a new {self.cls.__name__}")
            return self.copy_fields(source)
        return with_memory_of(source, copied)

    def identical(self, a: Any, b: Any, flags: PortFlags) -> bool:
        if "identical" in self.hooks:
            return bool(self.hooks.call("identical", a, b, flags))
        return bool(a == b) if "__eq__" in self.hooks else self.same_fields(a, b, flags)

    @cached_property
    def _has_constructor(self) -> bool:
        return hasattr(self.cls, "__post_init__") or not hasattr(self.cls.__init__, "is_generated")

    @cached_property
    def is_plain(self) -> bool:
        """Whether a new instance is nothing but a copy of each of the CDO's fields."""
        has_own_way = self._has_constructor or "__copy__" in self.hooks or Trait.ZERO_CONSTRUCTOR in self.traits
        has_own_new = any("__new__" in vars(base) for base in self.cls.__mro__[:-2])
        return not (has_own_way or has_own_new or self.unreflected)

    def _build_cdo(self) -> Any:
        if "__dataclass_fields__" in vars(self.cls):
            raise SchemaError(f"{self.cls.__name__} has a constructor already, so it must not be a dataclass too")
        cdo = self.zeroed() if Trait.ZERO_CONSTRUCTOR in self.traits else self.cls()
        if any(field.attribute not in vars(cdo) for field in self.fields):
            raise SchemaError(f"{self.cls.__name__}.__init__ must call super().__init__()")
        if self.is_object:
            cdo.__identity__.become_cdo(self)
        self.as_constructed = self._copied_fields(cdo) if self._has_constructor else {}
        return cdo

    def _starting_value(self, field: Field, kind: Kind[Any]) -> Any:
        if not self._building_cdo:
            value = getattr(self.cdo, field.attribute)
            # What a constructor did to the CDO, it is about to do again. Only a later change to the CDO is passed on.
            if not (self.as_constructed and kind.identical(value, self.as_constructed[field.attribute], STRICT)):
                return kind.copy(value)
        return kind.default() if field.default is NO_DEFAULT else kind.copy(field.default)

    def _copied_fields(self, source: Any) -> dict[str, Any]:
        values = {}
        for member in self.members:
            try:
                values[member.field.attribute] = member.kind.copy(getattr(source, member.field.attribute))
            except Error as error:
                raise error.within(member.step) from None
        return values

    def _filled(self, values: dict[str, Any]) -> Any:
        instance = self.cls.__new__(self.cls)
        instance.__dict__.update(values)
        for name, default in self.unreflected.items():
            instance.__dict__[name] = copy_plain(default)
        return instance


def _is_inside(value: object, outer: object) -> bool:
    return getattr(getattr(value, "__identity__", None), "outer", None) is outer
