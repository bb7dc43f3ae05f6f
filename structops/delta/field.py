"""One field as one tag: loading it, through a conversion if need be, and choosing whether and how to write it."""

from typing import Any

from archives.errors import DecodeError, EncodeError, Error
from archives.guid import Guid
from archives.memory import Reader, Writer
from structops.core.port_flags import PortFlags
from structops.core.tags.format import NATIVE, TagFields
from structops.core.tags.tag import Tag, tag_step
from structops.core.type_name import NO_TYPE, TypeName
from structops.delta.loaded_tags import LoadedTag, LoadedTags
from structops.migrations.conversion import changed_leaves, convert, has_moved, is_other_enum_form, stored_type
from structops.reflection.fields import PropFlag
from structops.reflection.schema import BoundField, BoundSchema
from structops.reflection.session import Session, session_of
from structops.reflection.spec import ANY_TYPE, DeclaredSite


def load_field(ar: Reader, tag: Tag, span: Any, member: BoundField, values: dict[str, Any], merge: bool) -> LoadedTag:
    field, site, session = member.field, member.site, session_of(ar)
    holder, key = field.place(values, tag.slot)
    window = ar.window(ar.pos, ar.pos) if tag.is_bool else ar.window(span.start, span.stop)
    start, is_renamed = window.pos, tag.name.lower() != field.name.lower()
    if is_renamed:
        session.note("renamed", f"it was {tag.name}")
    try:
        old, bound_as = tag.fields.type if site.spec.type == ANY_TYPE else stored_type(tag, window), NO_TYPE
        if site.accepts(old):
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


def wanted_tag(
    session: Session,
    binding: BoundSchema,
    member: BoundField,
    slot: int,
    remembered: LoadedTag | None,
    loaded: LoadedTags | None,
    instance: Any,
    start: Any,
    everything: bool,
) -> tuple[Tag, Any, Any] | None:
    """The tag, the value and its default; or None if the field is to be left out."""
    try:
        kind = member.site.declared
        value, default = _value(instance, member, slot), _value(start, member, slot)
        is_blank = kind.type == ANY_TYPE and not remembered and not value.data
        wanted = remembered or everything or _was_loaded(value, session)
        if is_blank or not (wanted or not kind.identical(value, default, PortFlags.DELTA_COMPARISON)):
            return None
        return _tag_for(binding, member, slot, remembered, loaded), value, default
    except Error as error:
        raise error.within(member.step + (f"[{slot}]" if slot else "")) from None


def save_field(
    ar: Writer,
    binding: BoundSchema,
    member: BoundField,
    remembered: LoadedTag | None,
    loaded: LoadedTags | None,
    instance: Any,
    start: Any,
    everything: bool,
    merge: bool,
) -> None:
    """For generated code: write a field that has a size, if it is wanted."""
    if found := wanted_tag(session_of(ar), binding, member, 0, remembered, loaded, instance, start, everything):
        tag, value, default = found
        ar.buffer += tag.blank
        first = len(ar.buffer)
        ar.depth += 1
        try:
            tag.kind.save(ar, value, default, merge)
            ar.patch_size(first - tag.after_head, first)
        except Error as error:
            raise error.within(tag_step(tag)) from None
        finally:
            ar.depth -= 1


def _value(owner: Any, member: BoundField, slot: int) -> Any:
    value = getattr(owner, member.field.attribute)
    return member.site.declared.own(member.kind.own(value)[slot] if member.field.dim else value)


def _was_loaded(value: Any, session: Session) -> bool:
    """Whether this is a struct with properties of its own to write back, which no comparison would see."""
    loaded = getattr(value, "__loaded__", None)
    return bool(loaded and loaded.tags) and not session.canonical and not value.__schema__.is_object


def _tag_for(
    binding: BoundSchema, member: BoundField, slot: int, remembered: LoadedTag | None, loaded: LoadedTags | None
) -> Tag:
    layout = binding.layout
    same_engine = loaded and loaded.versions.layout == layout.catalog.versions.layout
    if same_engine and remembered and remembered.bound_as and remembered.bound_as != NO_TYPE:
        return layout.tag(remembered.fields).read_as(member.site.kind(remembered.bound_as))
    return declared_tag(binding, member, slot, remembered.fields.guid if remembered else member.field.guid)


def declared_tag(binding: BoundSchema, member: BoundField, slot: int, guid: Guid | None) -> Tag:
    key = member.field.name, slot, guid
    if (tag := binding.declared_tags.get(key)) is not None:
        return tag
    layout, kind = binding.layout, member.site.declared
    if kind.type == ANY_TYPE:
        hint = 'annotate it as Annotated[Opaque, As("StructProperty(Name)")]'
        raise EncodeError("the type of these opaque bytes is not known", hint=hint)
    native = NATIVE if kind.native and layout.catalog.versions.complete_type_names else 0
    tag = layout.tag(TagFields(member.field.name, kind.type, slot, guid, native)).read_as(kind)
    return binding.declared_tags.setdefault(key, tag) if guid == member.field.guid else tag
