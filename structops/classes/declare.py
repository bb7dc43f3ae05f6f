"""Class creation (the header tool's job): read a class body into a schema, and list every fault in it at once."""

import inspect
import sys
import types
import typing
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, NamedTuple

from archives.errors import Error, SchemaError, quote, suggest
from archives.guid import Guid
from archives.versions import CustomVersion
from structops.classes.annotations import nested_spec, spec_of, static_array_spec
from structops.classes.functions.function import declare_functions
from structops.core.port_flags import PortFlags
from structops.redirects import Redirects
from structops.reflection.fields import (
    CLASS_FROM,
    CPP_TARGET,
    NO_DEFAULT,
    NOT_LOADED,
    Condition,
    Metadata,
    PropFlag,
    PropOptions,
)
from structops.reflection.schema import DECLARED, Field, Schema, register
from structops.reflection.spec import DeclaredSite, DeclaredType, catalog_for
from structops.traits.flags import Trait
from structops.traits.hooks import HOOKS, Hooks


class DeclarationError(SchemaError):
    """Every fault in one class, a line for each."""

    faults: list[str]

    @classmethod
    def of(cls, declared: type, faults: list[str]) -> "DeclarationError":
        error = cls(f"{declared.__name__} has {len(faults)} fault{'s' if len(faults) > 1 else ''}:")
        error.faults = faults
        return error

    def __str__(self) -> str:
        return "\n  - ".join([self.cause, *self.faults])


class ClassOptions(NamedTuple):
    traits: Trait = Trait.NONE
    path: str | None = None
    guid: str | Guid | None = None
    version: CustomVersion | None = None
    frozen: bool = False
    redirects: Redirects | None = None
    config: str | None = None
    metadata: Metadata = Metadata()
    unported: str | None = None
    strict: bool | None = None
    update_interval: int | None = None


def declare(
    cls: Any, options: ClassOptions, library: tuple[type, ...], scope: Mapping[str, Any], *, is_object: bool
) -> None:
    """Give `cls` its schema. `scope` has the local names where the class statement stands."""
    faults: list[str] = []
    parents = [base.__schema__ for base in cls.__bases__ if hasattr(base, "__schema__")]
    if len(parents) > 1:
        faults.append("a declared class can have only one declared parent")
    for mixin in (base for base in cls.__mro__[1:] if base not in library and not hasattr(base, "__schema__")):
        if any(not _is_class_var(hint) for hint in inspect.get_annotations(mixin).values()):
            faults.append(f"{mixin.__name__} is not a declared class, so its annotations would not be fields")
    traits = options.traits if isinstance(options.traits, Trait) else Trait.NONE
    if traits is not options.traits:
        faults.append("traits must be Trait flags joined with |")
    hooks = Hooks(cls, traits, library, options.unported)
    schema = cls.__schema__ = Schema(cls, parents[0] if parents else None, traits, hooks, is_object=is_object)
    faults += _apply_options(schema, options)
    faults += hooks.faults(is_object=is_object)

    declare_functions(cls, scope, faults)

    body = _Body(schema, scope)
    try:
        schema.fields = body.fields(faults)
    except NameError:  # The class that an annotation names is still to come.
        schema.resolve_fields = body.fields_at_last
    if faults:
        raise DeclarationError.of(cls, faults)
    register(cls)


def _apply_options(schema: Schema, options: ClassOptions) -> Iterator[str]:
    if not isinstance(options.path, str | None):
        yield "path must be text"
    elif options.path is not None:
        schema.package, _, schema.name = options.path.rpartition(".")
        schema.path_is_given = True
        if not schema.name:
            yield 'the path must end in a name, as in "/Script/Game.Hero"'
    try:
        schema.guid = _guid(options.guid)
    except Error as error:
        yield str(error)
    if not isinstance(options.version, CustomVersion | None):
        yield "version must be a CustomVersion"
    schema.version = options.version
    schema.redirects = schema.redirects if options.redirects is None else options.redirects
    schema.metadata = options.metadata
    schema.config = options.config or schema.config
    if (interval := options.update_interval) is not None:
        schema.update_interval = interval
        if not (schema.is_object and isinstance(interval, int) and interval >= 1):
            yield "update_interval must be 1 or more, and only an object can have one"
    schema.strict = bool(schema.parent and schema.parent.strict) if options.strict is None else options.strict
    schema.frozen = options.frozen or bool(schema.parent and schema.parent.frozen)
    if schema.frozen and schema.is_object:
        yield "only a struct can be frozen"
    try:
        inspect.signature(schema.cls.__init__).bind(None)
    except TypeError:
        yield "__init__ must work with no arguments, since loading calls it so"


def _guid(given: str | Guid | None) -> Guid | None:
    return given if isinstance(given, Guid | None) else Guid(str(given))


class _Body:
    """The annotations and defaults of one class statement."""

    def __init__(self, schema: Schema, scope: Mapping[str, Any]) -> None:
        cls = schema.cls
        self._schema = schema
        self._scope = {**scope, cls.__name__: cls}
        self._annotations = {
            name: hint for name, hint in inspect.get_annotations(cls).items() if not _is_class_var(hint)
        }
        self._inherited: set[str] = {name for base in cls.__mro__[1:] for name in vars(base).get("__attributes__", ())}
        cls.__attributes__ = tuple(self._annotations)
        self._options: dict[str, PropOptions] = {}
        self._plain_defaults: set[str] = set()
        self._is_first_use = False
        for name, value in list(vars(cls).items()):
            if isinstance(value, PropOptions) or name in self._annotations or name in self._inherited:
                self._options[name] = value if isinstance(value, PropOptions) else PropOptions(value)
                if not isinstance(value, PropOptions) or (
                    value.factory and value._replace(factory=None) == PropOptions()
                ):
                    self._plain_defaults.add(name)
                delattr(cls, name)
        for name, options in self._options.items():
            if not options.reflected or name in schema.unreflected:
                schema.unreflected[name] = options.default

    def fields_at_last(self) -> tuple[Field, ...]:
        module, faults = self._schema.cls.__module__, list[str]()
        self._is_first_use = True
        self._scope = {cls.__name__: cls for cls in DECLARED.values() if cls.__module__ == module} | self._scope
        try:
            fields = self.fields(faults)
        except NameError as error:
            faults.append(f"an annotation names {quote(str(error.name))}, which is not defined")
        if faults:
            raise DeclarationError.of(self._schema.cls, faults)
        return fields

    def fields(self, faults: list[str]) -> tuple[Field, ...]:
        """Add to `faults` all that can be found now. Raises NameError last, if an annotation cannot be read yet."""
        schema, undefined = self._schema, None
        parent = schema.parent
        if parent and "fields" not in vars(parent) and schema.resolve_fields is tuple:
            raise NameError
        inherited = {field.attribute: field for field in (parent.fields if parent else ())}
        own: dict[str, Field] = {}
        for attribute in {**self._annotations, **self._options}:
            if attribute in schema.unreflected:
                continue
            try:
                field = self._field(attribute, inherited.get(attribute))
            except NameError as error:
                undefined = error
            except Error as error:
                faults.append(f"{attribute}: {error}")
            else:
                (inherited if attribute in inherited else own)[attribute] = field
        fields = (*own.values(), *inherited.values())
        faults += _clashes(fields)
        faults += _against_traits(schema, fields)
        faults += () if undefined else _class_sources(schema, fields)
        if undefined:
            raise undefined
        return fields

    def _field(self, attribute: str, inherited: Field | None) -> Field:
        options = self._options.get(attribute, PropOptions())
        if attribute in HOOKS or attribute.startswith("__"):
            raise SchemaError("this name is taken", hint="use another, and give this one as name=")
        if options.factory:
            if options.default is not NO_DEFAULT or not callable(options.factory):
                raise SchemaError("factory must be a function, in place of a default")
            if not self._is_first_use:
                raise NameError
            options = options._replace(default=options.factory())
        if inherited and (attribute in self._plain_defaults or attribute not in self._options):
            field = inherited._replace(default=inherited.default if options.default is NO_DEFAULT else options.default)
            if attribute in self._annotations and self._spec(attribute, inherited.dim).type != inherited.spec.type:
                raise SchemaError(f"the parent declares this as {inherited.spec.type}")
        elif inherited:
            raise SchemaError("a subclass can give an inherited field a new default, but no new options")
        elif attribute not in self._annotations:
            raise SchemaError("a field needs an annotation")
        else:
            name = attribute if options.name is None else options.name
            spec = self._spec(attribute, options.dim)
            field = Field(
                attribute,
                name,
                options.was,
                spec,
                options.default,
                options.flags,
                options.dim,
                _guid(options.guid),
                options.replication,
                options.metadata,
            )
            field = _as_nested(field, options, self._schema)
        if not all(isinstance(name, str) for name in (field.name, *field.was)):
            raise SchemaError("name and was must be text")
        if field.name.lower() in ("", "none"):
            raise SchemaError(f"a property cannot be called {quote(field.name)}")
        if PropFlag.SAVE_GAME in field.flags and field.flags & NOT_LOADED:
            raise SchemaError("save_game has no effect on a field that is transient or skips serialization")
        _check_replication(self._schema, field)
        held = field.spec.parts[0] if field.dim else field.spec
        if held.cls is self._schema.cls and not self._schema.is_object and not held.is_nested:
            raise SchemaError("a struct cannot contain itself", hint="hold it in a list or as an optional")
        return field if field.default is NO_DEFAULT else field._replace(default=_checked_default(field))

    def _spec(self, attribute: str, dim: int | None) -> DeclaredType:
        module = sys.modules.get(self._schema.cls.__module__)
        holder = types.SimpleNamespace(__annotations__={attribute: self._annotations[attribute]})
        try:
            annotation = typing.get_type_hints(holder, vars(module) if module else {}, self._scope, include_extras=True)
        except (TypeError, SyntaxError, AttributeError) as error:
            raise SchemaError(f"the annotation cannot be read: {error}") from None
        return spec_of(annotation[attribute]) if dim is None else static_array_spec(annotation[attribute], dim)


def _as_nested(field: Field, options: PropOptions, owner: Schema) -> Field:
    if not field.spec.is_nested:
        if options.class_from or options.save_game_only:
            raise SchemaError("class_from and save_game_only are for a Nested field")
        return field
    cls, class_from = field.spec.cls, options.class_from
    meta = {**field.metadata.meta, CPP_TARGET: cls.__schema__.name} | ({CLASS_FROM: class_from} if class_from else {})
    spec = nested_spec(cls, class_from, options.save_game_only, owner.cls.__module__)
    return field._replace(spec=spec, metadata=Metadata.of(field.metadata.specifiers, meta))


def _class_sources(schema: Schema, fields: tuple[Field, ...]) -> Iterator[str]:
    others = [field.attribute for field in fields if not field.spec.parts]
    for field in (field for field in fields if field.class_from):
        if field.class_from not in others:
            hint = suggest(str(field.class_from), others) or "it has no other"
            yield f"{field.attribute}: class_from must name a field that holds a class's path ({hint})"
        if Trait.IMMUTABLE in schema.traits:
            yield f"{field.attribute}: class_from needs tagged properties, which an immutable struct does not have"


def _is_class_var(annotation: object) -> bool:
    if isinstance(annotation, str):
        return annotation.removeprefix("typing.").partition("[")[0].strip() == "ClassVar"
    return annotation is ClassVar or typing.get_origin(annotation) is ClassVar


def _check_replication(schema: Schema, field: Field) -> None:
    condition, rep_notify, notify_always = field.replication
    if condition not in (None, *(conditions := typing.get_args(Condition))):
        raise SchemaError(f"{quote(str(condition))} is not a condition", hint=suggest(str(condition), conditions))
    if (condition or rep_notify) and not schema.is_object:
        raise SchemaError("only an object's field can have a condition or a rep_notify")
    if PropFlag.REPLICATED | PropFlag.NOT_REPLICATED in field.flags:
        raise SchemaError("a field cannot be both replicated and not_replicated")
    if notify_always and not rep_notify:
        raise SchemaError("notify_always needs a rep_notify")
    if rep_notify and not callable(getattr(schema.cls, str(rep_notify), None)):
        raise SchemaError(f"rep_notify must name a method, and there is none called {quote(str(rep_notify))}")


def _checked_default(field: Field) -> Any:
    """The default as it was written, so that 0.1 stays 0.1, unless it was written as another type."""
    checked = DeclaredSite(catalog_for(), field.name, field.spec).declared.check(field.default)
    return field.default if type(checked) is type(field.default) else checked


def _clashes(fields: tuple[Field, ...]) -> Iterator[str]:
    owners: dict[str, str] = {}
    for field in fields:
        for name in (field.name, *field.was):
            if owners.setdefault(name.lower(), field.attribute) != field.attribute:
                is_former = any(name.lower() in map(str.lower, other.was) for other in fields)
                hint = "to use a former name again, rename in a migration step" if is_former else "case is ignored"
                yield f"{field.attribute}: {owners[name.lower()]} has the name {quote(name)} too ({hint})"


def _against_traits(schema: Schema, fields: tuple[Field, ...]) -> Iterator[str]:
    for field in fields:
        if Trait.ZERO_CONSTRUCTOR in schema.traits and field.default is not NO_DEFAULT:
            kind = DeclaredSite(catalog_for(), field.name, field.spec).declared
            if not kind.identical(field.default, kind.zero(), PortFlags.NONE):
                yield f"{field.attribute}: Trait.ZERO_CONSTRUCTOR would ignore the non-zero default {field.default!r}"
        if Trait.NET_SHARED_SERIALIZATION in schema.traits and _refers_to_objects(field.spec, {schema}):
            yield f"{field.attribute}: Trait.NET_SHARED_SERIALIZATION rules out references, which differ by connection"


def _refers_to_objects(spec: DeclaredType, seen: set[Schema]) -> bool:
    for part in spec.walk():
        inner = getattr(part.cls, "__schema__", None)
        if part.type.name in ("ObjectProperty", "WeakObjectProperty"):
            return True
        if inner and inner not in seen:
            seen.add(inner)
            if any(_refers_to_objects(field.spec, seen) for field in vars(inner).get("fields", ())):
                return True
    return False
