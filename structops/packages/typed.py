"""Declared classes on a package. Whichever way the package stores a bag, they see it as tagged bytes."""

from __future__ import annotations

from typing import Any

from archives.errors import EncodeError, Error, SchemaError
from archives.guid import Guid
from archives.memory import Reader
from structops.classes.operations import kind_of, new_object, rooted
from structops.core.bag import Bag, make_bag, shape_of, stored_values
from structops.core.catalog import StructInfo
from structops.core.tags.reader import read_tagged
from structops.core.tags.writer import write_tagged
from structops.kinds.keyed_base import kind_of_keyed
from structops.migrations.steps import has_steps
from structops.packages.export_body import ROWS
from structops.packages.state import ExportState, PackageState
from structops.redirects import Redirects
from structops.reflection.schema import Schema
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
        start = new_object(cls, archetype=_archetype_as(export, cls, session))
        value = from_bag(package, export.body().properties, start, session, merge=True)
    else:
        value = from_bag(
            package, export.class_data(ROWS, "a DataTable")[row], schema.starting_from(schema.cdo), session, merge=False
        )
    session.finish(report)
    return value


def store(export: ExportState, value: Any, row: str | None) -> None:
    schema, package = _schema(type(value), row), export.package
    for inner in schema.reach:
        for line in inner.version_lines:
            if package.versions.stored(line) < line.latest and (has_steps(line) or inner.traits & ANY_SERIALIZER):
                cause = f"the package's other values still follow an older version of {line.guid}"
                raise EncodeError(cause, hint="migrate the package first")
    if row is None:
        start = _archetype_as(export, type(value), Session()) or schema.cdo
        bag, used = to_bag(package, value, start, shape_of(export.body().properties).layout, Session(), merge=True)
        export.body().properties = bag
    else:
        rows = export.class_data(ROWS, "a DataTable")
        kind: Any = kind_of_keyed(rows).value
        rows[row], used = to_bag(package, value, schema.cdo, kind.layout, Session(), merge=False)
    package.list_versions(used)


def _schema(cls: Any, row: str | None) -> Schema:
    schema: Schema | None = getattr(cls, "__schema__", None)
    if schema is None or schema.is_object != (row is None) or schema.traits & (ANY_SERIALIZER | Trait.IMMUTABLE):
        raise SchemaError("an export needs a declared Object, and a row a declared Struct with no serializer")
    return schema


def _archetype_as(export: ExportState, cls: Any, session: Session) -> Any:
    found = None
    for archetype in reversed(export.lineage()[1:]):
        start = new_object(cls, archetype=found)
        found = from_bag(export.package, archetype.body().properties, start, session._replace(report=None), merge=True)
    return found
