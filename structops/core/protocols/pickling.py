"""Pickling a bag, a map or a set without its file: as lossless JSON data, with its types and versions."""

import copy
from typing import Any

from archives.versions import Versions
from structops.core.catalog import Catalog, PropertySite
from structops.core.frozen import freeze, is_frozen
from structops.core.kind import Kind
from structops.core.tagged_struct import TaggedStruct
from structops.core.type_name import TypeName
from structops.core.type_table import JsonOutput, TypeTable, load_table


def reduce(kind: Kind[Any], value: Any) -> tuple[Any, ...]:
    out, versions = JsonOutput(), copy.copy(kind.site.catalog.versions)
    data = kind.to_json(kind.check(value) if is_frozen(value) else value, out)
    # A package's tables stay behind, so names and references are text from here on.
    versions.policies = None
    vars(versions).pop("layout", None)
    if isinstance(kind, TaggedStruct):
        return _bag, (versions, out.table(), kind.layout.label, kind.layout.type, data, is_frozen(value))
    return _container, (versions, out.table(), kind.site.name, kind.site.label, kind.type, data, is_frozen(value))


def _catalog(versions: Versions, table: TypeTable) -> Catalog:
    load_table(table, catalog := Catalog(versions))
    return catalog


def _bag(versions: Versions, table: TypeTable, label: str, type: TypeName | None, data: object, frozen: bool) -> Any:
    layout = _catalog(versions, table).layout(label)
    layout.type = type
    bag = TaggedStruct(TypeName("Bag"), layout.catalog.unhinted, layout).from_json(data)
    return freeze(bag) if frozen else bag


def _container(
    versions: Versions, table: TypeTable, name: str, label: str, type: TypeName, data: object, frozen: bool
) -> Any:
    container = PropertySite(_catalog(versions, table), name, label).kind(type).from_json(data)
    return freeze(container) if frozen else container
