"""A declared class as tagged properties: binding tags to fields, and writing what differs from the defaults.

An instance remembers the tags that it was loaded from. Those that no field took are written back as they were, in their
places. So is a loaded value that equals the declared default, since the game's default may be another.
"""

from functools import partial
from typing import Any, NamedTuple

from archives.errors import DecodeError, EncodeError, Error
from archives.memory import Reader, Writer
from structops.classes.fields import NOT_LOADED, NOT_SAVED, PropFlag
from structops.classes.schema import Binding, Field, Member
from structops.classes.session import Session, session_of
from structops.classes.spec import ANY_TYPE
from structops.core.opaque import Opaque
from structops.core.port_flags import PortFlags
from structops.core.shape import Shape
from structops.core.tag import Tag
from structops.core.tag_format import NATIVE, TagFields
from structops.core.tag_loop import read_tagged, tag_step, write_tagged
from structops.core.trial import skimmer
from structops.core.type_name import TypeName


class LoadedTag(NamedTuple):
    fields: TagFields
    # If a field took the value: its type in full. If none did: its bytes, or a bool's value.
    bound_as: TypeName | None
    kept: Any = None


class Loaded(NamedTuple):
    stored_as: tuple[int, ...]
    tags: tuple[LoadedTag, ...]


def load_tagged(ar: Reader, binding: Binding, instance: Any, merge: bool) -> None:
    session, reader = session_of(ar), skimmer(ar, ar.pos)
    shape, spans = read_tagged(reader, binding.layout)
    ar.pos = reader.pos
    members = [_member_for(binding, tag, session) for tag in shape.tags]
    # Of two tags for one field, the later wins, and the earlier is only kept.
    last = {(member.field.name, shape.tags[at].slot): at for at, member in enumerate(members) if member}
    loaded = []
    with ar.nested():
        for at, (tag, span, member) in enumerate(zip(shape.tags, spans, members, strict=True)):
            if member and last[member.field.name, tag.slot] == at:
                loaded.append(_load_field(ar, tag, span, member, vars(instance), merge))
            else:
                loaded.append(
                    LoadedTag(tag.fields, None, span if tag.is_bool else Opaque(ar.data[span.start : span.stop]))
                )
    object.__setattr__(instance, "__loaded__", Loaded(binding.stored_as, tuple(loaded)))


def _member_for(binding: Binding, tag: Tag, session: Session) -> Member | None:
    member = binding.by_name.get(tag.name.lower())
    takes_it = member and tag.slot < (member.field.dim or 1) and not _skipped(member.field, NOT_LOADED, session)
    return member if takes_it else None


def _skipped(field: Field, flags: PropFlag, session: Session) -> bool:
    return bool(field.flags & flags) or (session.save_game_only and PropFlag.SAVE_GAME not in field.flags)


def _load_field(ar: Reader, tag: Tag, span: Any, member: Member, values: dict[str, Any], merge: bool) -> LoadedTag:
    field = member.field
    holder, key = field.place(values, tag.slot)
    try:
        kind = member.site.kind(tag.fields.type)
        if tag.is_bool:
            holder[key] = kind.check(span)
        else:
            window = ar.window(span.start, span.stop)
            kind = kind.refine(window)
            holder[key] = kind.load(window, holder[key], merge)
            if window.remaining:
                cause = f"{kind.type} takes {window.pos - span.start} bytes, the tag gives {len(span)}"
                raise DecodeError(cause, offset=span.start)
    except Error as error:
        if error.offset is None and not tag.is_bool:
            error.offset = span.start
        raise error.within(tag_step(tag)) from None
    if tag.name.lower() == field.name.lower():
        return LoadedTag(tag.fields, kind.type)
    return LoadedTag(tag.fields._replace(name=field.name), kind.type.read_as(""))


def save_tagged(ar: Writer, binding: Binding, instance: Any, start: Any, merge: bool) -> None:
    session = session_of(ar)
    loaded: Loaded | None = None if session.canonical else instance.__loaded__
    # With no default to go by, the engine writes every field. A loaded struct has shown which it leaves out.
    everything = not session.delta or not (merge or loaded)
    plan = _plan(binding, loaded)
    tags, values = [], []
    for member, slot, remembered in plan:
        if member is None:
            assert remembered is not None
            tags.append(binding.layout.tag(remembered.fields))
            values.append(remembered.kept)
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
        write_tagged(ar, Shape(binding.layout, tuple(tags)), values)


_Planned = tuple[Member | None, int, LoadedTag | None]


def _plan(binding: Binding, loaded: Loaded | None) -> list[_Planned]:
    """Every tag that could be written: the loaded ones in their order, and each other after the field before it."""
    slots = [(member, slot) for member in binding.members for slot in range(member.field.dim or 1)]
    if not loaded:
        return [(member, slot, None) for member, slot in slots]
    bound = {(tag.fields.name.lower(), tag.fields.slot) for tag in loaded.tags if tag.bound_as}
    # A field must come after any tag of its name that was only kept, so that the field's value wins.
    shadowing = {tag.fields.name.lower() for tag in loaded.tags if not tag.bound_as}
    following: dict[tuple[str, int] | None, list[_Planned]] = {None: []}
    late: list[_Planned] = []
    previous = None
    for member, slot in slots:
        key = member.field.name.lower(), slot
        if key in bound:
            previous = key
        else:
            (late if key[0] in shadowing else following.setdefault(previous, [])).append((member, slot, None))
    plan = following[None]
    for tag in loaded.tags:
        key = tag.fields.name.lower(), tag.fields.slot
        if tag.bound_as:
            plan += [(binding.by_name[key[0]], key[1], tag), *following.get(key, ())]
        elif loaded.stored_as == binding.stored_as:
            plan.append((None, 0, tag))
        else:
            cause = "this property is not declared, so it cannot be rewritten for another engine version"
            raise EncodeError(cause, hint="declare it, or drop it with canonical=True").within(f".{tag.fields.name}")
    return plan + late


def _value(owner: Any, member: Member, slot: int) -> Any:
    value = getattr(owner, member.field.attribute)
    return member.site.declared.own(member.kind.own(value)[slot] if member.field.dim else value)


def _was_loaded(value: Any, session: Session) -> bool:
    """Whether this is a struct with properties of its own to write back, which no comparison would see."""
    loaded = getattr(value, "__loaded__", None)
    return bool(loaded and loaded.tags) and not session.canonical and not value.__schema__.is_object


def _tag_for(binding: Binding, member: Member, slot: int, remembered: LoadedTag | None, loaded: Loaded | None) -> Tag:
    layout, field, kind = binding.layout, member.field, member.site.declared
    if remembered and remembered.bound_as and loaded and loaded.stored_as == binding.stored_as:
        return layout.tag(remembered.fields).read_as(member.site.kind(remembered.bound_as))
    if kind.type == ANY_TYPE:
        hint = 'annotate it as Annotated[Opaque, As("StructProperty(Name)")]'
        raise EncodeError("the type of these opaque bytes is not known", hint=hint)
    native = NATIVE if kind.native and layout.catalog.versions.complete_type_names else 0
    guid = remembered.fields.guid if remembered else field.guid
    return layout.tag(TagFields(field.name, kind.type, slot, guid, native)).read_as(kind)
