"""Declared classes on a package. Whichever way the package stores a bag, they see it as tagged bytes."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Callable
from typing import Any

from archives.errors import EncodeError, Error, SchemaError, printable
from archives.guid import Guid
from archives.io.files import naming
from archives.memory import Reader
from structops.classes.operations import kind_of, new_object, rooted
from structops.core.bag import Bag, make_bag, shape_of, stored_values
from structops.core.catalog import StructInfo
from structops.core.tags.reader import read_tagged
from structops.core.tags.writer import write_tagged
from structops.kinds.keyed_base import kind_of_keyed
from structops.migrations.steps import has_steps
from structops.packages.export_body import ROWS
from structops.packages.export_state import ExportState
from structops.packages.lineage import Lineage
from structops.packages.state import PackageState
from structops.redirects import Redirects
from structops.reflection.schema import Schema, schemas
from structops.reflection.session import Change, Session
from structops.traits.flags import ANY_SERIALIZER, Trait


def from_bag(
    package: PackageState, bag: Bag, start: Any, session: Session, *, merge: bool, is_named: bool = True
) -> Any:
    """`start`, with the bag loaded onto it."""
    writer = package.catalog.writer()
    write_tagged(writer, shape_of(bag), stored_values(bag))
    ar = Reader(bytes(writer), writer.versions)
    ar.context = session
    kind = kind_of(type(start), ar.versions)
    try:
        with rooted(kind, loading=True, is_named=is_named):
            return kind.load(ar, start, merge)
    except Error as error:
        error.offset = None  # It would count in bytes that were only ever in memory.
        raise


def to_bag(
    package: PackageState, value: Any, start: Any, layout: StructInfo, session: Session, *, merge: bool
) -> tuple[Bag, dict[Guid, int]]:
    """What differs from `start`, and the custom versions that it follows."""
    ar = package.catalog.writer()
    ar.context, ar.lasting = session, package.lasting
    kind = kind_of(type(value), ar.versions)
    with rooted(kind):
        kind.save(ar, value, start, merge)
    return make_bag(*read_tagged(Reader(bytes(ar), ar.versions), layout)), ar.used_versions


def load(
    export: ExportState,
    cls: Any,
    row: str | None,
    redirects: Redirects | None,
    lenient: bool,
    report: list[Change] | None,
) -> Any:
    schema, package = _schema(cls, row), export.package
    session = Session.for_loading(cls, redirects, lenient, report)
    if row is None:
        archetypes, missing = Lineage(session.redirects).archetypes(export)
        _warn_of_doubts(export, schema, missing, session)
        start = instance_of(cls, archetype_as(cls, archetypes, session))
        value = from_bag(package, export.body().properties, start, session, merge=True)
    else:
        value = from_bag(
            package, export.class_data(ROWS, "a DataTable")[row], schema.starting_from(schema.cdo), session, merge=False
        )
    session.finish(report)
    return value


def store(export: ExportState, value: Any, row: str | None) -> None:
    schema, package = _schema(type(value), row), export.package
    refuse_older_versions(package, schema)
    if row is None:
        start = archetype_as(type(value), Lineage(schema.redirects).archetypes(export)[0], Session()) or schema.cdo
        bag, used = to_bag(package, value, start, shape_of(export.body().properties).layout, Session(), merge=True)
        export.body().properties = bag
    else:
        rows = export.class_data(ROWS, "a DataTable")
        kind: Any = kind_of_keyed(rows).value
        rows[row], used = to_bag(package, value, schema.cdo, kind.layout, Session(), merge=False)
    package.list_versions(used)


def refuse_older_versions(package: PackageState, schema: Schema) -> None:
    for inner in schema.reach:
        for line in inner.version_lines:
            if package.versions.stored(line) < line.latest and (has_steps(line) or inner.traits & ANY_SERIALIZER):
                cause = f"the package's other values still follow an older version of {line.guid}"
                raise EncodeError(cause, hint="migrate the package first")


def _schema(cls: Any, row: str | None) -> Schema:
    schema: Schema | None = getattr(cls, "__schema__", None)
    if schema is None or schema.is_object != (row is None) or schema.traits & (ANY_SERIALIZER | Trait.IMMUTABLE):
        raise SchemaError("an export needs a declared Object, and a row a declared Struct with no serializer")
    return schema


def _warn_of_doubts(export: ExportState, schema: Schema, missing: str, session: Session) -> None:
    lineage = Lineage(session.redirects)
    declared = [one for one in schemas() if one.is_object]
    names = {one.name.lower() for one in lineage.class_names(export.package, export.class_path, declared)}
    # Several classes may be declared under one name, each with parents of its own.
    names |= {parent.name.lower() for one in declared if one.name.lower() in names for parent in one.lineage}
    where = f"{export.package.file}: {export.name}" if export.package.file else export.name
    if missing:
        message = f"{where} inherits from {missing}, which was not found, so the values that it sets are missing"
        warnings.warn(printable(f"{message}; open_project finds it in a project"), stacklevel=4)
    elif schema.name.lower() not in names | {"object"}:
        message = f"{where} is a {export.class_name}, which is not a {schema.name} or known to derive from it"
        warnings.warn(printable(message), stacklevel=4)


def archetype_as(
    cls: Any,
    archetypes: list[ExportState],
    session: Session,
    heap_of: Callable[[PackageState], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
) -> Any:
    """The nearest archetype as a `cls`, or None if there is none. Each finds its references in its package's heap."""
    found, quiet = None, session._replace(report=None)
    for archetype in reversed(archetypes):
        package = archetype.package
        with naming(package.file), heap_of(package):
            found = from_bag(package, archetype.body().properties, instance_of(cls, found), quiet, merge=True)
    return found


def instance_of(cls: Any, archetype: Any) -> Any:
    instance = new_object(cls, archetype=archetype)
    if archetype is not None:
        _forget_tags(instance)
    return instance


def _forget_tags(owner: Any) -> None:
    """A struct writes back the tags that it was loaded from, but those of an inherited one are its archetype's."""
    values = vars(owner)
    for field in owner.__schema__.fields:
        for slot in range(field.dim or 1):
            holder, key = field.place(values, slot)
            schema = getattr(holder[key], "__schema__", None)
            if schema and not schema.is_object and not schema.traits & ANY_SERIALIZER and holder[key].__loaded__:
                holder[key] = schema.copy_fields(holder[key])
                object.__setattr__(holder[key], "__loaded__", None)
                _forget_tags(holder[key])
