"""UObject::SaveConfig: write the config fields that differ from what the lower layers give, and no others."""

import contextlib
import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from archives.errors import DecodeError, within
from archives.io.files import FilePath
from archives.io.locks import locked
from structops.classes.base import Object
from structops.config.ini_file import IniFile, Section, heading_line, key_line, read_ini
from structops.config.ini_merge import has_more, line_for, merge, rewrite, spelled
from structops.config.ini_syntax import SETTERS, SectionPart, parse_line
from structops.config.layers import Config, LayerStack, stack_of
from structops.config.loading import config_members, configured, is_specified, object_of
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.kinds.arrays import ArrayKind
from structops.kinds.maps import MapKind
from structops.kinds.sets import SetKind
from structops.reflection.fields import NO_DEFAULT, PropFlag
from structops.reflection.schema import BoundField, Schema
from structops.textfiles.syntax import Group, Line, text_of
from structops.textfiles.typed_cells import is_opaque
from structops.textfiles.typed_import import import_entries, import_line
from structops.traits.flags import Trait

_SAME = PortFlags.CASE_SENSITIVE


def save_config(
    source: type[Object] | Object, layers: Config, target: FilePath, *, per_object: bool | None = None
) -> None:
    """Write an object's config fields, or a class default object's, to the ini file `target`, which may be new.

    It gets only what differs from `layers`, and loses the keys that no longer do. All else in it stays as it is. If it
    is one of `layers` itself, only those below it count. `per_object` writes to `[ObjectName ClassName]`, as
    is the default for an object of a PerObjectConfig class. The lines of an opaque field are left alone.
    """
    with locked(target):
        _save_config(object_of(source), stack_of(layers), Path(target), per_object)


def _save_config(obj: Object, stack: LayerStack, path: Path, per_object: bool | None) -> None:
    file = read_ini(path if path.exists() else b"", encoding=stack.encoding)
    before, below = str(file), _below(stack, path)
    # The engine reads a saved file's lines as they stand, unless it says otherwise.
    has_operators = "saved" not in (part.lower() for part in path.absolute().parts[-4:]) or "UseCommands=true" in before
    for member, sections in config_members(obj, per_object):
        if PropFlag.DEPRECATED not in member.field.flags and not is_opaque(member.kind):
            with within(f"{type(obj).__name__}{member.step}"):
                _Saver(obj, member, sections, below, file).save(has_operators)
    if str(file) != before:
        path.parent.mkdir(parents=True, exist_ok=True)
        file.write(path)


class _Saver:
    """One field on its way into the file."""

    def __init__(self, obj: Object, member: BoundField, sections: list[str], below: LayerStack, file: IniFile) -> None:
        self.schema: Schema = obj.__schema__
        self.member, self.sections, self.below, self.file = member, sections, below, file
        self.name, self.value = member.field.name, member.kind.own(getattr(obj, member.field.attribute))
        self.section = Section([part for part in file._parts if part.name.lower() == sections[-1].lower()])
        self.names = {name.lower() for name in (self.name, *member.field.was)}
        self.inherited = below.slots(sections[-1], self.name).get(None, [])
        self.is_always_saved = is_specified(self.schema, "ConfigDoNotCheckDefaults")

    @property
    def old(self) -> list[Line]:
        return [line for part in self.section.parts for line in part.lines if self._is_ours(line)]

    @property
    def replaceable(self) -> list[Line]:
        """Not a `-` line for a value that no layer has: that is for the engine's own files, which projects lack."""
        lower = {text_of(line) for line in self.inherited}
        return [
            line
            for line in self.old
            if line.operator not in ("-", "@", "*") or (line.operator == "-" and text_of(line) in lower)
        ]

    def save(self, has_operators: bool) -> None:
        kind = self.member.kind
        if not self.is_always_saved and kind.identical(self.value, self._loaded(without=self.replaceable), _SAME):
            if not any(map(self._has_undeclared, self.old)):
                return self.section.discard(self.replaceable)
        elif self.old and self._is_up_to_date():
            return None
        if not self.section.parts:
            self.section.parts.append(SectionPart(self.sections[-1], heading_line(self.sections[-1])))
            self.file._root().append(self.section.parts[0])
        if self.member.field.dim:
            element = self.member.site.declared
            pairs = enumerate(zip(self.value, self._loaded(without=self.old), strict=True))
            new = [
                line_for(f"{self.name}[{slot}]", element, item)
                for slot, (item, base) in pairs
                if self.is_always_saved or not element.identical(item, base, _SAME)
            ]
        elif isinstance(kind, ArrayKind):
            return self._rewrite(self._array(kind, has_operators))
        elif isinstance(kind, MapKind | SetKind):
            return self._save_entries(kind)
        else:
            new = [line_for(self.name, kind, self.value)]
        written = [str(line) for line in new]
        self._replace(new, merges=True)
        # A struct's own text form can leave out fields that the old line has, and a string takes in what follows it.
        has_own_form = any("export_text_item" in one.hooks for one in self.schema.reach)
        if (has_own_form or any(line.suffix.strip() for line in self.old)) and not self._is_up_to_date():
            self._replace([parse_line(text) for text in written], merges=False)
        return None

    def _loaded(self, without: list[Line]) -> Any:
        """What a load would give if the file lacked these lines."""
        return configured(self.member, self._constructed(), self._stack(without), self.sections, lenient=True)

    def _stack(self, without: list[Line]) -> LayerStack:
        layers, gone = LayerStack(), set(without)
        wanted = {section.lower() for section in self.sections}
        for name, parts in [*self.below.layers, (None, self.file._parts)]:
            kept = (
                SectionPart(part.name, None, [one for one in part.lines if self._is_ours(one) and one not in gone])
                for part in parts
                if part.name.lower() in wanted
            )
            layers.add(name, list(kept))
        return layers

    def _is_ours(self, line: Line) -> bool:
        return (line.name or "").lower() in self.names

    def _is_up_to_date(self) -> bool:
        try:
            return self.member.kind.identical(self.value, self._loaded(without=[]), _SAME)
        except DecodeError:  # What cannot be read is replaced.
            return False

    def _constructed(self) -> Any:
        """The field before any config, which the CDO may no longer show."""
        field, kind, _ = self.member
        if Trait.ZERO_CONSTRUCTOR in self.schema.traits:
            return kind.zero()
        default = self.schema.as_constructed.get(field.attribute, field.default)
        return kind.default() if default is NO_DEFAULT else kind.copy(default)

    def _has_undeclared(self, line: Line) -> bool:
        """A struct's line may hold more than the class declares, which is not ours to remove."""
        if not isinstance(line.value, Group) or self.member.field.dim:
            return False
        if isinstance(self.member.kind, ArrayKind | MapKind | SetKind):
            return False
        return has_more(line, line_for(self.name, self.member.kind, self.value))

    def _array(self, kind: ArrayKind, has_operators: bool) -> list[Line]:
        values, old = self._elements(kind.element), self.old

        def lines(operator: str) -> list[Line]:
            return [key_line(operator + self.name).read_value(value) for value in values]

        cleared = [str(line.value) for line in old if line.operator == "!"]
        clear = key_line(f"!{self.name}").read_value(cleared[0] if cleared else "ClearArray")
        if not values:
            return [clear]
        if not has_operators or (len(old) > 1 and not any(line.operator for line in old)):
            return lines("")
        added = lines("+")
        texts, lower = [text_of(line) for line in added], {text_of(line): line for line in self.inherited}
        wanted = set(texts)
        kept = [text for text in lower if text in wanted]
        if len(wanted) < len(texts):
            return [clear, *lines(".")]
        if self.is_always_saved or cleared or texts[: len(kept)] != kept or len(lower) < len(self.inherited):
            return [clear, *added]
        removed = [key_line(f"-{self.name}").read_value(str(lower[text].value)) for text in lower if text not in wanted]
        return [*removed, *added[len(kept) :]]

    def _elements(self, element: Kind[Any]) -> list[str]:
        """Each as the files spell it, if they have it: `-` goes by that, and it may hold undeclared fields."""
        held = self._stack(without=[]).slots(self.sections[-1], self.name).get(None, [])
        known: dict[str, deque[Line]] = {}
        for line in dict.fromkeys([*held, *self.inherited]):
            with contextlib.suppress(DecodeError):
                value = import_line(element, line, None, lenient=True)
                known.setdefault(spelled(element, value, is_element=True), deque()).extend([line] * bool(line.value))
        values = [spelled(element, item, is_element=True) for item in self.value]
        found = [(same.popleft() if len(same) > 1 else same[0]) if (same := known.get(one)) else None for one in values]
        used = set(found)
        for position, (before, value) in enumerate(zip(held, values, strict=True) if len(held) == len(values) else ()):
            if not found[position] and before not in used:  # It has been edited in its place.
                found[position] = self._over(before, key_line(self.name).read_value(value))
        return [str(line.value) if line else value for line, value in zip(found, values, strict=True)]

    def _save_entries(self, kind: MapKind | SetKind) -> None:
        """A map or a set is one line. If the file has it as `+` lines, those that still hold stay."""
        if any(line.operator in ("+", ".") for line in self.old):
            lines: list[Line] = []
            missing = dict.fromkeys(self.value)
            present = set(missing)

            def part(keys: Iterable[Any]) -> Any:
                held = [key for key in keys if key in present]
                return {key: self.value[key] for key in held} if isinstance(kind, MapKind) else held

            for line in [*self.inherited, *self.replaceable]:
                with contextlib.suppress(DecodeError):
                    given: Any = import_entries(kind, line, lenient=True) if line.operator in SETTERS else part(())
                    if kind.identical(given, part(given), _SAME):
                        lines += [parse_line(str(line))] * (line not in self.below.files)
                        for key in given:
                            missing.pop(key, None)
            self._rewrite(lines + [line_for(f"+{self.name}", kind, part([key])) for key in missing])
            if self._is_up_to_date() and self.old:
                return
        self._rewrite([line_for(self.name, kind, self.value)])

    def _rewrite(self, new: list[Line]) -> None:
        written, old = [str(line) for line in new], self.replaceable
        usable = [line for line in old if line.index is None and (line.name or "").lower() == self.name.lower()]
        self.section.discard(set(old) - set(usable))
        rewrite(self.section, usable, new)
        if not self._is_up_to_date():  # A line that was left alone is in the way.
            self._replace([parse_line(text) for text in written], merges=False)

    def _over_inherited(self, line: Line) -> Line:
        """A struct's line hides that of a lower layer, so it carries on the fields that the class does not declare."""
        lower = self.below.slots(self.sections[-1], self.name).get(line.index)
        return self._over(lower[-1], line) if lower else line

    def _over(self, before: Line, line: Line) -> Line:
        if not has_more(before, line):
            return line
        merged = key_line(line.prefix.removesuffix("=")).read_value(str(before.value))
        merge(merged, line)
        return merged

    def _replace(self, new: list[Line], *, merges: bool) -> None:
        """A line that has a counterpart in the file takes its place and its spelling."""
        old = {line.index: line for line in self.old if merges and line.operator in SETTERS}
        near, kept = next(reversed(self.old), None), set[Line]()
        for line in new:
            same = old.get(line.index)
            if same and (same.name or "").lower() == self.name.lower():
                merge(same, line)
                kept.add(same)
            else:
                line = self._over_inherited(line) if merges else line
                self.section.insert(line, near)
                kept.add(near := line)
        self.section.discard(line for line in self.old if line not in kept)


def _below(layers: LayerStack, target: Path) -> LayerStack:
    below = LayerStack()
    for name, parts in layers.layers:
        if name and os.path.realpath(name) == os.path.realpath(target):
            break
        below.add(name, parts)
    return below
