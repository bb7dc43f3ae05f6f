"""One field as one tag: loading it, through a conversion if need be, and choosing whether and how to write it.

What follows from the tag and the declaration alone is decided once, and serves every value with that tag.
"""

from functools import cached_property
from typing import Any

from archives.errors import DecodeError, EncodeError, Error
from archives.guid import Guid
from archives.memory import Reader, Writer
from structops.core.memo import Memo
from structops.core.port_flags import PortFlags
from structops.core.tags.format import NATIVE, TagFields
from structops.core.tags.tag import Tag, tag_step
from structops.core.type_name import NO_TYPE, TypeName
from structops.delta.loaded_tags import LoadedTag
from structops.migrations.conversion import (
    Conversion,
    changed_leaves,
    conversion_from,
    has_moved,
    is_other_enum_form,
    stored_type,
    type_stated_by,
)
from structops.redirects import fingerprint
from structops.reflection.fields import PropFlag
from structops.reflection.schema import BoundField, BoundSchema
from structops.reflection.session import Action, Session
from structops.reflection.spec import ANY_TYPE, DeclaredSite

_DELTA = PortFlags.DELTA_COMPARISON


class _Route:
    """How a value of the `old` type gets into its field, and what the report is told of that."""

    def __init__(self, tag: Tag, member: BoundField, old: TypeName, window: Reader, session: Session) -> None:
        site, name, redirects = member.site, member.field.name, session.redirects
        spec, is_renamed, bound_as = site.spec, tag.name.lower() != name.lower(), NO_TYPE
        self.old = old
        self.kind: Any = None
        self.conversion: Conversion | None = None
        self.note: tuple[Action, str] | None = None
        if not site.accepts(old):
            self.conversion = conversion_from(old, DeclaredSite(site.catalog, tag.name, spec))
            is_retyped = any(changed_leaves(old, spec, redirects)) or old.name != spec.type.name
            self.note = "converted" if is_retyped else "renamed", f"{old.read_as('')} to {spec.type}"
        else:
            self.kind = site.kind(tag.fields.type).refine(window)
            if redirects and has_moved(old, redirects):
                self.note = "renamed", f"{old} to {spec.type}"
            elif session.restates_enums and is_other_enum_form(old, spec.type):
                self.note = "converted", f"{old.read_as('')} to {spec.type}"
            else:
                bound_as = self.kind.type.read_as("") if is_renamed else self.kind.type
        self.loaded = LoadedTag(tag.fields._replace(name=name) if is_renamed else tag.fields, bound_as)


class FieldLoader:
    """Loads the values of one tag into one field."""

    def __init__(self, tag: Tag, member: BoundField) -> None:
        self.tag, self.member = tag, member
        field = member.field
        self._step = member.step + (f"[{tag.slot}]" if field.dim else "")
        self._is_renamed = tag.name.lower() != field.name.lower()
        self._is_deprecated = PropFlag.DEPRECATED in field.flags
        self._stated = tag.fields.type if member.site.spec.type == ANY_TYPE else type_stated_by(tag)
        self._routes: Memo[object, _Route] = Memo(16)
        self._usual: _Route | None = None

    def load(
        self, ar: Reader, span: Any, values: dict[str, Any], merge: bool, session: Session, is_shared: bool = False
    ) -> LoadedTag:
        """`span` is the range of the value's bytes, or a bool's value.

        `is_shared` says that the field, which is a struct as declared, still holds the default itself and not a copy.
        """
        tag, field, report = self.tag, self.member.field, session.report
        holder, key = field.place(values, tag.slot) if field.dim else (values, field.attribute)
        window = ar.window(ar.pos, ar.pos) if tag.is_bool else ar.window(span.start, span.stop)
        start, mark = window.pos, len(report) if report else 0
        if self._is_renamed:
            session.note("renamed", f"it was {tag.name}")
        try:
            is_usual = session.redirects is None and not session.restates_enums
            route = (is_usual and self._usual) or self._route(window, session, is_usual)
            note = route.note
            if route.conversion:
                holder[key] = route.conversion(window, holder[key], merge, bool(span) if tag.is_bool else None)
                if report and len(report) > mark and any(change[:2] == ("dropped", "") for change in report[mark:]):
                    note = None
            elif is_shared:
                holder[key] = route.kind.load_copy(window, holder[key], merge)
            else:
                holder[key] = route.kind.check(span) if tag.is_bool else route.kind.load(window, holder[key], merge)
            if note:
                session.note(*note)
            if window.pos != window.end:
                cause = f"{route.old} takes {window.pos - start} bytes, the tag gives {len(span)}"
                raise DecodeError(cause, offset=start)
        except Error as error:
            raise self._located(error, start) from None
        if self._is_deprecated:
            session.note("dropped", "it is deprecated, so it is loaded but will not be saved")
        if report and len(report) > mark:
            session.prefix(mark, self._step)
        return route.loaded

    def _route(self, window: Reader, session: Session, is_usual: bool) -> _Route:
        shown = None if self._stated else stored_type(self.tag, window)
        key = shown, session.restates_enums, session.redirects is not None and fingerprint(session.redirects)
        if (route := self._routes.get(key)) is None:
            route = self._routes.keep(
                key, _Route(self.tag, self.member, shown or self._stated or NO_TYPE, window, session)
            )
        if is_usual and not shown:
            self._usual = route
        return route

    def _located(self, error: Error, start: int) -> Error:
        tag = self.tag
        is_assumed = (
            tag.type.name in ("MapProperty", "SetProperty") and TypeName("StructProperty") in tag.fields.type.params
        )
        if is_assumed and not error.hint:
            error.hint = "a classic tag does not name the struct here; if its type has changed, convert it in a step"
        error.offset = start if error.offset is None else error.offset
        return error.within(tag_step(tag))


class FieldSaver:
    """Saves one slot of one field. `remembered` is the tag that it was loaded from, if there was one."""

    def __init__(
        self, binding: BoundSchema, member: BoundField, slot: int, remembered: LoadedTag | None, same_engine: bool
    ) -> None:
        self.member, self.remembered = member, remembered
        self._binding, self._slot, self._same_engine = binding, slot, same_engine
        self._kind = member.site.declared
        self._may_be_blank = self._kind.type == ANY_TYPE and not remembered

    def wanted(self, instance: Any, start: Any, everything: bool, session: Session) -> tuple[Tag, Any, Any] | None:
        """The tag, the value and its default; or None if the field is to be left out."""
        member, kind, slot = self.member, self._kind, self._slot
        try:
            value, default = getattr(instance, member.field.attribute), getattr(start, member.field.attribute)
            if member.field.dim:
                value, default = member.kind.own(value)[slot], member.kind.own(default)[slot]
            value, default = kind.own(value), kind.own(default)
            is_wanted = self.remembered or everything or _was_loaded(value, session)
            if (self._may_be_blank and not value.data) or (not is_wanted and kind.identical(value, default, _DELTA)):
                return None
            return self._tag, value, default
        except Error as error:
            raise error.within(member.step + (f"[{slot}]" if slot else "")) from None

    def save(self, ar: Writer, instance: Any, start: Any, everything: bool, merge: bool, session: Session) -> None:
        """For generated code: write a field that has a size, if it is wanted."""
        if found := self.wanted(instance, start, everything, session):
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

    @cached_property
    def _tag(self) -> Tag:
        binding, member, remembered = self._binding, self.member, self.remembered
        if self._same_engine and remembered and remembered.bound_as and remembered.bound_as != NO_TYPE:
            return binding.layout.tag(remembered.fields).read_as(member.site.kind(remembered.bound_as))
        return declared_tag(binding, member, self._slot, remembered.fields.guid if remembered else member.field.guid)


def _was_loaded(value: Any, session: Session) -> bool:
    """Whether this is a struct with properties of its own to write back, which no comparison would see."""
    loaded = getattr(value, "__loaded__", None)
    return bool(loaded and loaded.tags) and not session.canonical and not value.__schema__.is_object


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
