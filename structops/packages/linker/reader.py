"""A package taken apart: its summary, its tables, the other sections of its header as bytes, and what follows."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Self

from archives.errors import DecodeError, Error, SchemaError, within
from archives.guid import Guid
from archives.memory import Reader
from archives.strings import string_from_json
from archives.versions import ENGINES, EngineVersion, Versions, span_of
from structops.packages.linker.entries import export_layout, import_layout, read_entries
from structops.packages.linker.name_map import NameMap
from structops.packages.linker.summary import (
    COOKED,
    MAGIC,
    NEWEST_UE5,
    OLDEST_UE4,
    SECTIONS,
    UNVERSIONED_PROPERTIES,
    Entry,
    rest_of_summary,
    soft_path_entry,
    stated_versions,
)
from structops.packages.linker.tables import Tables


class NeedsEngineError(SchemaError):
    """The package does not state its version, and none was given."""


@dataclasses.dataclass
class Linker:
    # As it was read. Its offsets say where the bytes in `sections` and in the exports stood when they were right.
    summary: Entry
    # The version that was given for a package which states none.
    engine: str | None
    tables: Tables
    # In file order, the summary first. For a table that is decoded, only whatever follows its entries.
    sections: dict[str, bytes]
    # Bulk data, the closing magic and the trailer.
    after: bytes
    has_uexp: bool
    imports_have_package_names: bool
    # What the saved hash should have been, if the file had another. That one is kept until the bytes change.
    hashed_as: str | None = None
    # The old bytes of the exports that have been removed, less those of the clones, which were never there.
    unlisted_size: int = 0

    def copy(self) -> Self:
        """Its summary and its sections can be changed."""
        return dataclasses.replace(self, summary=dict(self.summary), sections=dict(self.sections))

    @property
    def is_cooked(self) -> bool:
        return bool(self.summary["package_flags"] & COOKED)

    @property
    def is_tagged(self) -> bool:
        return not self.summary["package_flags"] & UNVERSIONED_PROPERTIES

    def versions(self) -> Versions:
        versions = versions_of(self.summary, self.engine)
        versions.is_cooked = self.is_cooked
        return versions


def versions_of(summary: Entry, engine: str | None) -> Versions:
    if not summary["ue4_version"]:
        if engine is None:
            raise NeedsEngineError("the package does not state its engine version", offset=12)
        return Versions.of_engine(engine)
    ue4, ue5 = summary["ue4_version"], summary.get("ue5_version", 0)
    if ue4 < OLDEST_UE4 or ue4 > 522 or ue5 > NEWEST_UE5:
        raise DecodeError(f"the package has versions {ue4} and {ue5}", offset=8, hint="UE 4.0 to 5.8 are supported")
    custom = {Guid(entry[0]): entry[1] for entry in summary.get("custom_versions", ())}
    return Versions(ue4, ue5, EngineVersion(*summary.get("saved_by", ())[:3]), custom)


def read_linker(uasset: bytes, uexp: bytes | None, engine: str | None) -> tuple[Linker, bytes]:
    """The linker, and the bytes that its exports' offsets count in."""
    try:
        return _read(uasset, uexp, engine)
    except NeedsEngineError as error:
        error.hint = f"give it with --engine or engine=; {_what_fits(uasset)}"
        raise
    except DecodeError as error:
        is_assumed = uasset[12:16] == bytes(4) and engine
        hint = f"read as UE {engine}; {_what_fits(uasset)}" if is_assumed else "the file is cut off or damaged"
        error.hint = error.hint or hint
        raise


def read_tables(uasset: bytes, engine: str | None) -> Tables:
    """From the header alone, with no need of the .uexp."""
    return _read(uasset, None, engine, with_bodies=False)[0].tables


def engines_that_fit(uasset: bytes, engines: Iterable[str] = ENGINES) -> list[str]:
    fitting = []
    for engine in engines:
        with contextlib.suppress(Error):
            read_tables(uasset, engine)
            fitting.append(engine)
    return fitting


def _what_fits(uasset: bytes) -> str:
    span = span_of(engines_that_fit(uasset))
    return f"its header fits {span}" if span else "its header fits no known version, so it may be damaged"


def _read(uasset: bytes, uexp: bytes | None, engine: str | None, *, with_bodies: bool = True) -> tuple[Linker, bytes]:
    ar, summary = Reader(uasset), Entry()
    with within("summary"):
        stated_versions(ar, summary)
    engine, assumed = None if summary["ue4_version"] else engine, versions_of(summary, engine)
    with within("summary"):
        rest_of_summary(ar, summary, assumed.ue4, assumed.ue5)
    ar.versions, spans = versions_of(summary, engine), _spans(summary, ar.pos, len(uasset))
    if spans["summary"].stop != ar.pos or (summary["legacy_version"] <= -8) != bool(assumed.ue5):
        raise DecodeError("the summary does not end where the name map starts", offset=ar.pos)

    @contextlib.contextmanager
    def table(name: str) -> Iterator[range]:
        span, count = spans.get(name, range(0)), summary.get(f"{name}_count", 0)
        ar.pos, ar.end = span.start, span.stop
        with within(f"{name}s"):
            if not 0 <= count <= len(span):
                raise DecodeError(f"{count} entries do not fit in {len(span)} bytes", offset=span.start)
            yield range(count)
        if name in spans:
            spans[name] = range(ar.pos, span.stop)

    with table("name") as count:
        names = NameMap.read(ar, len(count))
    name = partial(names.in_table, ar)
    with table("soft_path") as count:
        soft_paths = [soft_path_entry(ar, None, name, ar.versions) for _ in count]
    with table("import") as count:
        has_package_names = _imports_have_package_names(summary, ar)
        imports = read_entries(ar, len(count), import_layout(ar.versions, has_package_name=has_package_names), names)
    with table("export") as count:
        is_tagged = not summary["package_flags"] & UNVERSIONED_PROPERTIES
        exports = read_entries(ar, len(count), export_layout(ar.versions, is_tagged=is_tagged), names)
    spans["summary"] = range(0)
    tables = Tables(names, imports, exports, soft_paths, string_from_json(summary["package_name"], "the name"))
    end = _end_of_bodies(summary, tables, spans, uasset)
    data, has_uexp = _joined(uasset, uexp, summary, end) if with_bodies else (uasset, False)
    sections = {name: uasset[span.start : span.stop] for name, span in spans.items()}
    return Linker(summary, engine, tables, sections, data[end:], has_uexp, has_package_names), data


def _spans(summary: Entry, summary_end: int, size: int) -> dict[str, range]:
    """Each section runs up to the next, so no byte of the header is lost, whatever it is."""
    header_size = summary["header_size"]
    if not summary_end <= header_size <= size:
        raise DecodeError(f"the header needs {header_size} bytes, and the file has {size}", offset=size)
    starts = {name: summary[f"{name}_offset"] for name in SECTIONS if summary.get(f"{name}_offset", 0) > 0}
    for name, start in starts.items():
        if not summary_end <= start <= header_size:
            raise DecodeError(
                f"the offset of the {name.replace('_', ' ')} table, {start}, is outside the header", offset=summary_end
            )
    # An empty section shares its offset with the one after it.
    order = sorted(starts, key=lambda name: (starts[name], summary.get(f"{name}_count", 0) > 0))
    edges = [0, *(starts[name] for name in order), header_size]
    return {name: range(edges[at], edges[at + 1]) for at, name in enumerate(["summary", *order])}


def _imports_have_package_names(summary: Entry, ar: Reader) -> bool:
    if not summary["package_flags"] & COOKED:
        return ar.versions.ue4 >= 520
    # Cooked 5.8 has them and 5.7 does not, under the same version.
    return ar.versions.ue5 >= 1018 and ar.remaining == 40 * summary["import_count"]


def is_unwritten(export: Entry) -> bool:
    """An object that was dropped while its package was being saved keeps its entry, with no place in the file."""
    return not export["offset"] and not export["size"]


def _end_of_bodies(summary: Entry, tables: Tables, spans: dict[str, range], uasset: bytes) -> int:
    end: int = summary["header_size"]
    offset = summary["export_offset"]
    try:
        for index, export in enumerate(tables.exports):
            if (export["offset"] != end or export["size"] < 0) and not is_unwritten(export):
                raise DecodeError(f"export {index} is not where the one before it ends, at {end}")
            end += export["size"]
        tables.check_references()
        left = spans.get("export", range(0))
        is_padding = left.stop == summary["header_size"] and not any(uasset[left.start : left.stop])
        if left and not is_padding and not summary["ue4_version"] and summary["depends_offset"]:
            raise DecodeError("the export table does not end where the next section starts")
    except DecodeError as error:
        error.offset = offset
        raise
    return end


def _joined(uasset: bytes, uexp: bytes | None, summary: Entry, end: int) -> tuple[bytes, bool]:
    has_uexp = len(uasset) == summary["header_size"]
    if has_uexp and uexp is None:
        hint = "it must be in the same folder, with the same name"
        raise DecodeError("the exports are in a .uexp file, which is missing", offset=len(uasset), hint=hint)
    data = uasset + uexp if has_uexp and uexp else uasset
    # What other tools convert from IoStore may end with its last export.
    if not (has_uexp and len(data) == end) and data.find(MAGIC, end) < 0:
        raise DecodeError(
            f"the exports end at {end}, and no closing magic follows",
            offset=min(end, len(data)),
            hint="the .uexp is cut off, or belongs to another version of this package" if has_uexp else None,
        )
    return data, has_uexp
