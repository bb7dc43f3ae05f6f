"""What an instance remembers of the tags that it was loaded from, and how those that no field took are written."""

from typing import Any, NamedTuple

from archives.errors import EncodeError
from archives.memory import Reader
from archives.versions import Versions
from structops.core.catalog import ROOT, Catalog, StructInfo
from structops.core.node import Node
from structops.core.tags.format import TagFields
from structops.core.tags.guessing import read_property
from structops.core.tags.tag import Tag, tag_step
from structops.core.type_name import TypeName
from structops.kinds.references import ObjectKind
from structops.migrations.engine_version import ROUNDING, Rewriter
from structops.migrations.steps import due_steps
from structops.reflection.schema import schemas
from structops.reflection.session import Session


class LoadedTag(NamedTuple):
    fields: TagFields
    # If a field took the value: its type in full, or no type if it was converted.
    # If none did: its bytes, or a bool's value.
    bound_as: TypeName | None
    kept: Any = None


class LoadedTags(NamedTuple):
    versions: Versions
    tags: tuple[LoadedTag, ...]
    # Whether references were numbers in a graph's table, which mean nothing anywhere else.
    numbered: bool = False
    # Where generated code has loaded it: a bit for each field that was there, and the tags of those not inline.
    present: int | None = None
    others: tuple[LoadedTag | None, ...] = ()

    def __deepcopy__(self, memo: object) -> "LoadedTags":
        """It never changes, and its versions may lead to a whole package."""
        return self


def as_written(kept: LoadedTag, loaded: LoadedTags, layout: StructInfo, session: Session) -> tuple[Tag, Any]:
    """A property that no field took, as it was; or rewritten, if it is going to an engine that stores it otherwise."""
    same_engine = loaded.versions.layout == layout.catalog.versions.layout
    if same_engine and not loaded.numbered and not session.version_is_raised:
        return layout.tag(kept.fields), kept.kept
    tag, value = Catalog(loaded.versions).layout(ROOT).tag(kept.fields), kept.kept
    if not tag.is_bool:
        tag, value = read_property(tag, Reader(value.data, loaded.versions))
    if cause := _why_stale(Node(tag.kind, value), loaded, session):
        raise EncodeError(cause, hint="declare it, or drop it with canonical=True").within(tag_step(tag))
    if same_engine:
        return layout.tag(kept.fields), kept.kept
    catalog = Catalog(layout.catalog.versions)
    rewriter = Rewriter(catalog, session.types or {}, lenient=session.lenient)
    rewritten = rewriter.property(tag, value, catalog.layout(ROOT))
    rewriter.finish()
    for path in rewriter.rounded:
        session.note("dropped", ROUNDING, path)
    assert rewritten is not None
    return rewritten


def _why_stale(node: Node, loaded: LoadedTags, session: Session) -> str | None:
    """Why the same bytes would mean something else in the file that is being written."""
    is_opaque = any(node.problems())
    if loaded.numbered and (is_opaque or any(isinstance(inner.kind, ObjectKind) for inner in node.walk())):
        return "this undeclared property may refer to objects by their old numbers"
    if not session.version_is_raised:
        return None
    if is_opaque:
        return "these undeclared bytes may follow the custom version that is being raised"
    held = {inner.kind.type.param(0).name for inner in node.walk() if inner.kind.type.name == "StructProperty"}
    behind = (schema for schema in schemas() if schema.name in held and due_steps(schema, loaded.versions))
    return next(
        (f"this undeclared property holds a {schema.name}, which would miss its steps" for schema in behind), None
    )
