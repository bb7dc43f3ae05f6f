"""Declaring a native struct whose layout is a record's fields in order."""

from collections.abc import Callable, Sequence
from typing import Any

from archives.versions import Change
from structops.core.catalog import PropertySite
from structops.core.kind import Kind
from structops.core.record import Record, RecordKind
from structops.core.type_name import TypeName
from structops.engine.parts import Part
from structops.kinds.structs import CORE, NATIVES, Native

# Stands for FloatProperty before large world coordinates, and for DoubleProperty since.
REAL = "real"


def native_record(
    name: str,
    record: type[Record],
    types: str | Sequence[Part],
    *,
    package: str = CORE,
    order: Sequence[str] = (),
    other_widths: Sequence[str] = (),
    kind: Callable[..., Kind[Any]] = RecordKind,
    since: Change | None = None,
) -> None:
    """Register `name`, whose fields have `types` (one for all, or one each) and are stored in `order`."""
    attributes = order or record.__struct_fields__
    each_type = [types] * len(attributes) if isinstance(types, str) else types

    def make(type_name: TypeName, site: PropertySite) -> Kind[Any]:
        real = "DoubleProperty" if site.catalog.versions.large_world_coordinates else "FloatProperty"
        kinds = [part(site) if callable(part) else site.plain(real if part == REAL else part) for part in each_type]
        return kind(type_name, site, record, dict(zip(attributes, kinds, strict=True)))

    NATIVES[name] = Native([package], make, record if name == record.__name__ else None, other_widths, since=since)
