"""Declared objects as T3D: copying them with their subobjects, and pasting new ones from that text."""

import re
from collections.abc import Iterator
from typing import Any

from archives.errors import DecodeError, EncodeError, SchemaError, member_step, quote, suggest, within
from structops.classes.base import Object
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.text_cursor import field_name, quote_text
from structops.kinds.arrays import ArrayKind
from structops.kinds.references import PathKind
from structops.reflection.fields import NOT_EXPORTED
from structops.reflection.heap import Heap, identity_of, place_object
from structops.reflection.kinds.references import ReferenceKind
from structops.reflection.schema import BoundField, Schema, schema_at, schemas
from structops.reflection.spec import catalog_for
from structops.t3d.syntax import INDENT, Block, is_custom, lines_of, parse_t3d
from structops.t3d.t3d_file import Body, objects_in
from structops.textfiles.scalars import quoted
from structops.textfiles.syntax import COMMENT, REFERENCE, Cell, Group, Line, path_in, unquoted
from structops.textfiles.typed_cells import has_own_form, has_specifier, typed_cells, without_fields
from structops.textfiles.typed_import import (
    LENIENT_HINT,
    import_element,
    import_line,
    is_unreadable,
    opaque_fields,
    warn_of_opaque,
)

_EXPORT = PortFlags.DELIMITED | PortFlags.COPY | PortFlags.ALL_DIGITS
_SAME = PortFlags.COPY | PortFlags.DELTA_COMPARISON | PortFlags.CASE_SENSITIVE
_NOT_COPIED = ("DuplicateTransient", "TextExportTransient")
# The blocks that stand around a level's actors.
_AROUND = ("map", "level")


def copy_objects(*objects: Object) -> str:
    """Objects and their subobjects as T3D text, with the properties that differ from their archetypes."""
    copier = _Copier()
    chosen = {id(obj): obj for obj in objects}
    tops = [obj for obj in chosen.values() if not any(id(outer) in chosen for outer in _outers(obj))]
    try:
        return "".join(f"{line}\n" for obj in tops for line in copier.block(obj, None, "", declares=True, defines=True))
    except RecursionError:
        raise EncodeError("the objects or their values are nested too deeply") from None


def paste_objects(text: str, *, outer: Object | None = None, lenient: bool = False) -> list[Object]:
    """New objects from T3D text, inside `outer`. References among them lead to the new ones.

    Classes must be declared. `lenient` passes over classes and properties that are not, and over malformed lines.
    """
    body = parse_t3d(text.removeprefix("\ufeff"))
    for line in () if lenient else lines_of(body):
        if line.fault:
            raise line.error(LENIENT_HINT)
    if not objects_in([body]):
        raise DecodeError('not T3D text: it has no "Begin Object"', offset=0)
    with Heap.current() if outer is None else identity_of(outer).heap as heap:
        paster = _Paster(heap, lenient)
        try:
            tops = paster.create([body], outer, "")
            paster.fill()
        except ValueError:
            for obj in paster.objects:  # A paste that fails leaves no name taken.
                identity_of(obj).forget()
            raise
    return tops


def _outers(obj: Object) -> Iterator[Object]:
    while (obj := identity_of(obj).outer) is not None:
        yield obj


def _reference(obj: Object) -> str:
    return quoted(f"{obj.__schema__.path}'{identity_of(obj).path}'")


class _Copier:
    def __init__(self) -> None:
        self._by_outer: dict[Heap, dict[int, dict[str, Object]]] = {}

    def inside(self, obj: Object) -> dict[str, Object]:
        heap = identity_of(obj).heap
        if heap not in self._by_outer:
            index = self._by_outer[heap] = {}
            for one in sorted(heap.objects(), key=lambda one: identity_of(one).serial):
                index.setdefault(id(identity_of(one).outer), {})[identity_of(one).name.lower()] = one
        return self._by_outer[heap].get(id(obj), {})

    def block(self, obj: Object, model: Any, indent: str, *, declares: bool, defines: bool) -> Iterator[str]:
        """All subobjects are declared before any has its values, so that those can refer to each other.

        `model` is the subobject of the same name in the outer's archetype, which a constructor has made.
        """
        identity, schema = identity_of(obj), obj.__schema__
        head = f" Class={schema.path}" * declares + f" Name={quote_text(identity.name)}"
        if declares and identity.archetype is not None:
            head += f" Archetype={_reference(identity.archetype)}"
        yield f"{indent}Begin Object{head} ExportPath={_reference(obj)}"
        base = identity.archetype or schema.cdo
        models = self.inside(base if type(model) is not type(obj) else model)
        for is_declaration in [True] * declares + [False] * defines:
            for name, inner in self.inside(obj).items():
                yield from self.block(
                    inner, models.get(name), indent + INDENT, declares=is_declaration, defines=not is_declaration
                )
        # What differs from either must be given, since a constructor may or may not make it again.
        bases = [base, model] if type(model) is type(obj) else [base]
        for member in schema.members if defines else ():
            if not _is_left_out(member):
                with within(f"{type(obj).__name__}{member.step}"):
                    yield from [indent + INDENT + line for line in _property_lines(member, obj, bases)]
        yield f"{indent}End Object"


def _is_left_out(member: BoundField) -> bool:
    field = member.field
    return bool(field.flags & NOT_EXPORTED) or has_specifier(field.metadata, *_NOT_COPIED)


def _exported(kind: Kind[Any], value: Any, default: Any, flags: PortFlags) -> str:
    return without_fields(kind, kind.export_text(value, default, flags), _is_left_out)


def _property_lines(member: BoundField, obj: Object, bases: list[Object]) -> Iterator[str]:
    field, kind, site = member
    name, value = field_name(field.name), kind.own(getattr(obj, field.attribute))
    defaults = [getattr(base, field.attribute) for base in bases]
    if all(kind.identical(value, default, _SAME) for default in defaults):
        return
    flags = _EXPORT if kind.identical(defaults[0], defaults[-1], _SAME) else _EXPORT | PortFlags.ALL_FIELDS
    if field.dim:
        for slot, item in enumerate(value):
            if not all(site.declared.identical(item, default[slot], _SAME) for default in defaults):
                yield f"{name}[{slot}]={_exported(site.declared, item, defaults[0][slot], flags)}"
    elif isinstance(kind, ArrayKind):
        if any(len(value) < len(default) for default in defaults):
            yield f"{name}="
        for index, item in enumerate(value):
            yield f"{name}({index})={_exported(kind.element, item, None, _EXPORT)}"
    else:
        yield f"{name}={_exported(kind, value, defaults[0], flags)}"


class _Paster:
    def __init__(self, heap: Heap, lenient: bool) -> None:
        self.heap, self.lenient = heap, lenient
        self.objects: list[Object] = []
        # Each object's blocks, and its names in the text from the outermost on.
        self._sources: list[tuple[list[Block], str]] = []
        # By each way in which the text may refer to one, in lower case.
        self._by_path: dict[str, Object] = {}

    def create(self, bodies: list[Body], outer: Object | None, scope: str) -> list[Object]:
        made = []
        for blocks in objects_in(bodies):
            first, inner = blocks[0], [block.body for block in blocks]
            if first.type.lower() in _AROUND:
                made += self.create(inner, outer, scope)
            elif first.type.lower() in ("object", "actor") and (obj := self._object(first, outer, bool(scope))):
                path = f"{scope}.{first.attribute('Name') or identity_of(obj).name}".lower()
                self._by_path[path] = obj
                if exported := first.attribute("ExportPath"):
                    self._by_path[path_in(exported).lower()] = obj
                made.append(obj)
                self.objects.append(obj)
                self._sources.append((blocks, path))
                self.create(inner, obj, path)
        return made

    def fill(self) -> None:
        for obj, (blocks, scope) in zip(self.objects, self._sources, strict=True):
            for line in (item for block in blocks for item in block.body if isinstance(item, Line)):
                if not line.fault and not COMMENT.fullmatch(str(line)):
                    with within(member_step(identity_of(obj).name)):
                        self._import(obj, line, scope)

    def _object(self, block: Block, outer: Object | None, is_inner: bool) -> Object | None:
        name, class_name = block.attribute("Name"), block.attribute("Class")
        schema = _class_named(path_in(class_name)) if class_name else None
        if is_inner and name and outer is not None:
            made: Object | None = self.heap.find(f"{identity_of(outer).path}.{name}")
            if made is not None and (not class_name or made.__schema__ is schema):
                return made
        if schema is None:
            cause = f"no class {quote(class_name)} is declared" if class_name else "this object has no Class"
            self._refuse(block.begin, cause)
            return None
        archetype = None
        if given := block.attribute("Archetype"):
            path = path_in(given)
            archetype = self._by_path.get(path.lower()) or self.heap.find(path)
            if not isinstance(archetype, schema.cls):
                self._refuse(block.begin, f"there is no archetype {quote(path)} of this class")
                archetype = None
        obj: Object = schema.starting_from(archetype or schema.cdo)
        identity_of(obj).archetype = None if archetype is schema.cdo else archetype
        try:
            place_object(self.heap, obj, name or None, outer, or_numbered=True)
        except SchemaError as error:
            raise DecodeError(f"{block.begin.place()}: {error.cause}", hint=error.hint) from None
        return obj

    def _import(self, obj: Object, line: Line, scope: str) -> None:
        members = obj.__schema__.binding(catalog_for()).by_name
        member = None if is_custom(line) else members.get((line.name or "").lower())
        if member is None:
            name = line.name or str(line).strip()
            hint = suggest(name, (member.field.name for member in members.values()))
            return self._refuse(line, f"{obj.__schema__.name} has no property {quote(name)}", hint)
        field, kind, site = member
        held = kind.element if isinstance(kind, ArrayKind) and line.index is not None else site.declared
        warn_of_opaque(line, opaque_fields(held, line))
        if is_unreadable(held, line):
            return None
        for inner, cell in typed_cells(held, line):
            # In a struct's own form, there is no telling which tokens are its references.
            if isinstance(inner, ReferenceKind | PathKind) or (has_own_form(inner) and inner.holds_objects):
                self._relink(cell, scope)
        with within(member.step):
            if isinstance(kind, ArrayKind) and line.index is not None:
                items = vars(obj)[field.attribute]
                return import_element(kind, items, line, lenient=self.lenient)
            if (line.index or 0) >= (field.dim or 1):
                raise DecodeError(f"{line.place()}: there is no slot {line.index}")
            holder, key = field.place(vars(obj), line.index or 0)
            holder[key] = import_line(site.declared, line, holder[key], lenient=self.lenient)
        return None

    def _relink(self, cell: Cell, scope: str) -> None:
        """Point each `Class'Path'` that means a pasted object at the new one. A path may be from any of its outers."""
        if isinstance(cell.value, Group):
            for inner in cell.value.cells:
                self._relink(inner, scope)
        elif found := REFERENCE.fullmatch(unquoted(cell.value)):
            names, path = scope.split("."), found[2].lower()
            relative = (".".join([*names[:depth], path.replace(":", ".")]) for depth in range(len(names), 0, -1))
            target = next(filter(None, map(self._by_path.get, (path, *relative))), None)
            if target and _short(found[1]) in (owner.name.lower() for owner in target.__schema__.lineage):
                cell.value = _reference(target)

    def _refuse(self, line: Line, cause: str, hint: str | None = None) -> None:
        if not self.lenient:
            raise DecodeError(f"{line.place()}: {cause}", hint=f"{hint}; or {LENIENT_HINT}" if hint else LENIENT_HINT)


def _short(class_name: str) -> str:
    return re.split("[./]", class_name)[-1].lower()


def _class_named(name: str) -> Schema | None:
    """Old text gives a class's name without its package."""
    classes = (schema for schema in schemas() if schema.is_object)
    paths = {schema.path for schema in classes if name.lower() in (schema.path.lower(), schema.name.lower())}
    if len(paths) > 1:
        raise SchemaError(f"{quote(name)} could be {' or '.join(sorted(paths))}", hint="give the class's whole path")
    return schema_at(paths.pop(), is_object=True) if paths else None
