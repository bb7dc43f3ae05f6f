"""A declared class as tagged properties: binding tags to fields, and writing what differs from the defaults.

An instance remembers the tags that it was loaded from. Those that no field took are written back as they were, in their
places. So is a loaded value that equals the declared default, since the game's default may be another.
"""

from functools import partial
from typing import Any, NamedTuple

from archives.errors import DecodeError, EncodeError, Error
from archives.memory import Reader, Writer
from archives.versions import Versions
from structops.classes.conversion import changed_leaves, convert, stored_type
from structops.classes.fields import NOT_LOADED, NOT_SAVED, PropFlag
from structops.classes.schema import Binding, Field, Member
from structops.classes.session import Session, session_of
from structops.classes.spec import ANY_TYPE, DeclaredSite
from structops.classes.steps import due_steps, migrated
from structops.core.catalog import ROOT, Catalog, Layout
from structops.core.node import Node
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.shape import Shape
from structops.core.tag import Tag
from structops.core.tag_format import NATIVE, TagFields
from structops.core.tag_loop import read_tagged, tag_step, write_tagged
from structops.core.trial import read_property, skimmer
from structops.core.type_name import NO_TYPE, TypeName
from structops.engine.rewrite import Rewriter
from structops.kinds.references import ObjectKind


class LoadedTag(NamedTuple):
    fields: TagFields
    # If a field took the value: its type in full, or no type if it was converted.
    # If none did: its bytes, or a bool's value.
    bound_as: TypeName | None
    kept: Any = None


class Loaded(NamedTuple):
    versions: Versions
    tags: tuple[LoadedTag, ...]
    # Whether references were numbers in a graph's table, which mean nothing anywhere else.
    numbered: bool = False


def load_tagged(ar: Reader, binding: Binding, instance: Any, merge: bool) -> None:
    session, schema = session_of(ar), binding.schema
    if steps := due_steps(schema, ar.versions):
        ar = migrated(ar, schema, steps)
    reader = skimmer(ar, ar.pos)
    shape, spans = read_tagged(reader, binding.layout)
    ar.pos = reader.pos
    members = [_member_for(binding, tag, session) for tag in shape.tags]
    # Of two tags for one field, the later wins, and the earlier is only kept.
    last = {(member.field.name, shape.tags[at].slot): at for at, member in enumerate(members) if member}
    loaded = []
    with ar.nested():
        for at, (tag, span, member) in enumerate(zip(shape.tags, spans, members, strict=True)):
            if member and last[member.field.name, tag.slot] == at:
                mark = session.mark
                loaded.append(_load_field(ar, tag, span, member, vars(instance), merge))
                session.prefix(mark, member.step + (f"[{tag.slot}]" if member.field.dim else ""))
            else:
                session.note("kept", f"no field takes this {tag.type}", tag_step(tag))
                loaded.append(
                    LoadedTag(tag.fields, None, span if tag.is_bool else Opaque(ar.data[span.start : span.stop]))
                )
    bound = {name for name, _ in last}
    for member in binding.members if session.report is not None else ():
        if member.field.name not in bound and not _skipped(member.field, NOT_SAVED, session):
            session.note("defaulted", step=member.step)
    object.__setattr__(instance, "__loaded__", Loaded(ar.versions, tuple(loaded), session.resolve is not None))


def _member_for(binding: Binding, tag: Tag, session: Session) -> Member | None:
    name = binding.schema.current_name(tag.name, session.redirects) if session.redirects else tag.name
    member = binding.by_name.get(name.lower())
    takes_it = member and tag.slot < (member.field.dim or 1) and not _skipped(member.field, NOT_LOADED, session)
    return member if takes_it else None


def _skipped(field: Field, flags: PropFlag, session: Session) -> bool:
    return bool(field.flags & flags) or (session.save_game_only and PropFlag.SAVE_GAME not in field.flags)


def _load_field(ar: Reader, tag: Tag, span: Any, member: Member, values: dict[str, Any], merge: bool) -> LoadedTag:
    field, site, session = member.field, member.site, session_of(ar)
    holder, key = field.place(values, tag.slot)
    window = ar.window(ar.pos, ar.pos) if tag.is_bool else ar.window(span.start, span.stop)
    start, is_renamed = window.pos, tag.name.lower() != field.name.lower()
    if is_renamed:
        session.note("renamed", f"it was {tag.name}")
    try:
        old, bound_as = stored_type(tag, window), NO_TYPE
        if site.spec.accepts(old):
            kind = site.kind(tag.fields.type).refine(window)
            holder[key] = kind.check(span) if tag.is_bool else kind.load(window, holder[key], merge)
            bound_as = kind.type.read_as("") if is_renamed else kind.type
        else:
            mark = session.mark
            holder[key] = convert(
                window,
                old,
                DeclaredSite(site.catalog, tag.name, site.spec),
                holder[key],
                merge,
                bool(span) if tag.is_bool else None,
            )
            if not any(change[:2] == ("dropped", "") for change in (session.report or ())[mark:]):
                is_retyped = any(changed_leaves(old, site.spec, session.redirects)) or old.name != site.spec.type.name
                session.note("converted" if is_retyped else "renamed", f"{old.read_as('')} to {site.spec.type}")
        if window.remaining:
            raise DecodeError(f"{old} takes {window.pos - start} bytes, the tag gives {len(span)}", offset=start)
    except Error as error:
        error.offset = start if error.offset is None else error.offset
        raise error.within(tag_step(tag)) from None
    if PropFlag.DEPRECATED in field.flags:
        session.note("dropped", "it is deprecated, so it is loaded but will not be saved")
    return LoadedTag(tag.fields._replace(name=field.name) if is_renamed else tag.fields, bound_as)


def save_tagged(ar: Writer, binding: Binding, instance: Any, start: Any, merge: bool) -> None:
    session = session_of(ar)
    loaded: Loaded | None = None if session.canonical else instance.__loaded__
    # With no default to go by, the engine writes every field. A loaded struct has shown which it leaves out.
    everything = not session.delta or not (merge or loaded)
    layout, tags, values = binding.layout, [], []
    for member, slot, remembered in _plan(binding, loaded):
        if member is None:
            if loaded and remembered and _is_still_wanted(remembered, binding, loaded, session):
                tag, value = _kept(remembered, loaded, layout, session)
                tags.append(tag)
                values.append(value)
            continue
        if _skipped(member.field, NOT_SAVED, session):
            continue
        try:
            kind = member.site.declared
            value, default = (_value(owner, member, slot) for owner in (instance, start))
            is_blank = kind.type == ANY_TYPE and not remembered and not value.data
            wanted = remembered or everything or _was_loaded(value, session)
            if is_blank or not (wanted or not kind.identical(value, default, PortFlags.DELTA_COMPARISON)):
                continue
            tag = _tag_for(binding, member, slot, remembered, loaded)
        except Error as error:
            raise error.within(member.step + (f"[{slot}]" if slot else "")) from None
        tags.append(tag)
        values.append(value if tag.is_bool else partial(tag.kind.save, value=value, start=default, merge=merge))
    with ar.nested():
        write_tagged(ar, Shape(layout, tuple(tags)), values)


_Planned = tuple[Member | None, int, LoadedTag | None]


def _plan(binding: Binding, loaded: Loaded | None) -> list[_Planned]:
    """Every tag that could be written: the loaded ones in their order, and each other after the field before it."""
    slots = [(member, slot) for member in binding.members for slot in range(member.field.dim or 1)]
    if not loaded:
        return [(member, slot, None) for member, slot in slots]
    bound = {(tag.fields.name.lower(), tag.fields.slot) for tag in loaded.tags if tag.bound_as}
    following: dict[tuple[str, int] | None, list[_Planned]] = {None: []}
    previous = None
    for member, slot in slots:
        key = member.field.name.lower(), slot
        if key in bound:
            previous = key
        else:
            following.setdefault(previous, []).append((member, slot, None))
    plan = following[None]
    for tag in loaded.tags:
        key = tag.fields.name.lower(), tag.fields.slot
        plan += [(binding.by_name[key[0]], key[1], tag), *following.get(key, ())] if tag.bound_as else [(None, 0, tag)]
    return plan


def _is_still_wanted(kept: LoadedTag, binding: Binding, loaded: Loaded, session: Session) -> bool:
    """A tag that a filtered load passed over is not, once its field is filtered out or written."""
    member = binding.by_name.get(kept.fields.name.lower())
    if member is None or kept.fields.slot >= (member.field.dim or 1) or member.field.flags & NOT_LOADED:
        return True
    is_repeat = any(
        tag.bound_as and (tag.fields.name, tag.fields.slot) == (kept.fields.name, kept.fields.slot)
        for tag in loaded.tags
    )
    return is_repeat and not _skipped(member.field, NOT_SAVED, session)


def _kept(kept: LoadedTag, loaded: Loaded, layout: Layout, session: Session) -> tuple[Tag, Any]:
    """A property that no field took, as it was; or rewritten, if it is going to an engine that stores it otherwise."""
    same_engine = loaded.versions.layout == layout.catalog.versions.layout
    if same_engine and not loaded.numbered and not session.version_is_raised:
        return layout.tag(kept.fields), kept.kept
    tag, value = Catalog(loaded.versions).layout(ROOT).tag(kept.fields), kept.kept
    if not tag.is_bool:
        tag, value = read_property(tag, Reader(value.data, loaded.versions))
    node = Node(tag.kind, value, tag_step(tag))
    is_opaque = any(node.problems())
    hint = "declare it, or drop it with canonical=True"
    if loaded.numbered and (is_opaque or any(isinstance(inner.kind, ObjectKind) for inner in node.walk())):
        raise EncodeError("this undeclared property may refer to objects by their old numbers", hint=hint).within(
            node.steps
        )
    if session.version_is_raised and is_opaque:
        raise EncodeError(
            "these undeclared bytes may follow the custom version that is being raised", hint=hint
        ).within(node.steps)
    if same_engine:
        return layout.tag(kept.fields), kept.kept
    catalog = Catalog(layout.catalog.versions)
    rewriter = Rewriter(catalog, session.types or {})
    rewritten = rewriter.property(tag, value, catalog.layout(ROOT))
    rewriter.finish()
    assert rewritten is not None
    return rewritten


def _value(owner: Any, member: Member, slot: int) -> Any:
    value = getattr(owner, member.field.attribute)
    return member.site.declared.own(member.kind.own(value)[slot] if member.field.dim else value)


def _was_loaded(value: Any, session: Session) -> bool:
    """Whether this is a struct with properties of its own to write back, which no comparison would see."""
    loaded = getattr(value, "__loaded__", None)
    return bool(loaded and loaded.tags) and not session.canonical and not value.__schema__.is_object


def _tag_for(binding: Binding, member: Member, slot: int, remembered: LoadedTag | None, loaded: Loaded | None) -> Tag:
    layout, field, kind = binding.layout, member.field, member.site.declared
    same_engine = loaded and loaded.versions.layout == layout.catalog.versions.layout
    if same_engine and remembered and remembered.bound_as and remembered.bound_as != NO_TYPE:
        return layout.tag(remembered.fields).read_as(member.site.kind(remembered.bound_as))
    if kind.type == ANY_TYPE:
        hint = 'annotate it as Annotated[Opaque, As("StructProperty(Name)")]'
        raise EncodeError("the type of these opaque bytes is not known", hint=hint)
    native = NATIVE if kind.native and layout.catalog.versions.complete_type_names else 0
    guid = remembered.fields.guid if remembered else field.guid
    return layout.tag(TagFields(field.name, kind.type, slot, guid, native)).read_as(kind)
