"""A declared class as tagged properties: binding tags to fields, and writing what differs from the defaults.

An instance remembers the tags that it was loaded from. Those that no field took are written back as they were, in their
places. So is a loaded value that equals the declared default, since the game's default may be another.
"""

from functools import partial
from typing import Any

from archives.errors import DecodeError, EncodeError, Error, within
from archives.memory import Reader, Writer
from structops.classes.conversion import changed_leaves, convert, has_moved, is_other_enum_form, stored_type
from structops.classes.fields import NOT_LOADED, NOT_SAVED, PropFlag
from structops.classes.loaded import Loaded, LoadedTag, as_written
from structops.classes.schema import Binding, Field, Member
from structops.classes.session import Session, session_of
from structops.classes.spec import ANY_TYPE, DeclaredSite
from structops.classes.steps import migrated
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.shape import Shape
from structops.core.tag import Tag
from structops.core.tag_format import NATIVE, TagFields
from structops.core.tag_loop import read_tagged, tag_step, write_tagged
from structops.core.trial import skimmer
from structops.core.type_name import NO_TYPE, TypeName


def load_tagged(ar: Reader, binding: Binding, instance: Any, merge: bool) -> None:
    ar = migrated(ar, binding.schema)
    session = session_of(ar)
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
            elif member and (other := shape.tags[last[member.field.name, tag.slot]].name).lower() != tag.name.lower():
                mark = session.mark
                with within(tag_step(tag)):
                    session.lose(f"{other} loads into the same field", ar.pos, "merge the two in a migration step")
                session.prefix(mark, tag_step(tag))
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
        old, bound_as = tag.fields.type if site.spec.type == ANY_TYPE else stored_type(tag, window), NO_TYPE
        if site.spec.accepts(old):
            kind = site.kind(tag.fields.type).refine(window)
            holder[key] = kind.check(span) if tag.is_bool else kind.load(window, holder[key], merge)
            bound_as = kind.type.read_as("") if is_renamed else kind.type
            if session.redirects and has_moved(old, session.redirects):
                bound_as = NO_TYPE
                session.note("renamed", f"{old} to {site.spec.type}")
            elif session.restates_enums and is_other_enum_form(old, site.spec.type):
                bound_as = NO_TYPE
                session.note("converted", f"{old.read_as('')} to {site.spec.type}")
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
        is_assumed = (
            tag.type.name in ("MapProperty", "SetProperty") and TypeName("StructProperty") in tag.fields.type.params
        )
        if is_assumed and not error.hint:
            error.hint = "a classic tag does not name the struct here; if its type has changed, convert it in a step"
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
                tag, value = as_written(remembered, loaded, layout, session)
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
    if member is None or not member.field.loads(kept.fields.slot):
        return True
    is_repeat = any(
        tag.bound_as and (tag.fields.name, tag.fields.slot) == (kept.fields.name, kept.fields.slot)
        for tag in loaded.tags
    )
    return is_repeat and not _skipped(member.field, NOT_SAVED, session)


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
