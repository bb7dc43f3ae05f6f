"""What loading and saving share: which classes can have generated code, and their fields with their tags."""

import keyword
import struct
from typing import NamedTuple

from archives.errors import Error
from archives.memory import Reader
from structops.core.tags.format import TagFields, read_tag
from structops.core.tags.tag import Tag
from structops.core.type_name import TypeName
from structops.delta.codegen.fields import Inline, inline_for
from structops.delta.codegen.source import MismatchError, Source
from structops.delta.field import declared_tag
from structops.delta.loaded_tags import LoadedTag
from structops.migrations.conversion import has_moved
from structops.redirects import Redirects
from structops.reflection.fields import NOT_SAVED
from structops.reflection.schema import BoundField, BoundSchema
from structops.reflection.spec import ANY_TYPE

# What generated code may raise on data that is not as it expects.
SURPRISES = MismatchError, Error, struct.error, LookupError, OverflowError, TypeError, AttributeError


class Planned(NamedTuple):
    member: BoundField
    # As it is written, and as a load would find it with no class to go by.
    tag: Tag
    found: Tag
    bit: int
    variable: str
    inline: Inline | None

    @property
    def attribute(self) -> str:
        return self.member.field.attribute

    @property
    def as_loaded(self) -> LoadedTag:
        """What an instance remembers of an inline field."""
        return LoadedTag(self.found.fields, self.member.site.kind(self.found.fields.type).type)


def can_generate(binding: BoundSchema) -> bool:
    fields = [member.field for member in binding.members]
    are_names = all(one.attribute.isascii() and one.attribute.isidentifier() for one in fields)
    are_simple = not any(keyword.iskeyword(one.attribute) or one.dim or one.class_from for one in fields)
    has_descriptors = any(hasattr(binding.schema.cls, one.attribute) for one in fields)
    try:
        return (
            are_names
            and not has_descriptors
            and are_simple
            and not binding.catalog.versions.policies
            and bool(plan(Source(""), binding))
        )
    except Error:
        return False


def is_affected_by(redirects: Redirects, binding: BoundSchema) -> bool:
    """Whether they apply to tags that are as declared. Generated code looks at enums' entries itself."""
    try:
        return any(
            binding.schema.redirected_names(one.found.name, redirects)
            or (one.inline and has_moved(one.found.fields.type, redirects))
            for one in plan(Source(""), binding)
        )
    except Error:
        return True


def plan(source: Source, binding: BoundSchema) -> list[Planned]:
    planned = []
    for number, member in enumerate(one for one in binding.members if not one.field.flags & NOT_SAVED):
        if member.field.spec.type == ANY_TYPE:
            tag = _likely_tag(binding, member)
            planned.append(Planned(member, tag, tag, 1 << number, f"v{number}", None))
            continue
        tag = declared_tag(binding, member, 0, member.field.guid)
        parsed = read_tag(Reader(tag.blank, binding.catalog.versions))
        assert parsed is not None
        inline = inline_for(source, member, tag, f"v{number}")
        planned.append(Planned(member, tag, binding.layout.tag(parsed[0]), 1 << number, f"v{number}", inline))
    return planned


def _likely_tag(binding: BoundSchema, member: BoundField) -> Tag:
    """A field that takes any type is expected to have the last that it had. If it has had none, any will do."""
    name = member.field.name
    met: list[Tag] = [loader.tag for loader in list(binding.loaders.values())]
    usable = (tag for tag in reversed(met) if tag.name == name and not tag.is_bool)
    return next(usable, None) or binding.layout.tag(TagFields(name, TypeName("IntProperty")))
