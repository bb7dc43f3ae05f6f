"""UObject::SaveConfig: write the config fields that differ from what the lower layers give, and no others."""

import contextlib
import os
import re
from pathlib import Path
from typing import Any

from archives.errors import DecodeError, within
from archives.files import FilePath
from structops.classes.base import Object
from structops.classes.fields import NO_DEFAULT, PropFlag
from structops.classes.schema import Member, Schema
from structops.classes.traits import Trait
from structops.config.containers import Struct
from structops.config.importing import import_line
from structops.config.ini import SETTERS, Part, parse_line, text_of
from structops.config.ini_file import IniFile, Section, heading_line, key_line, read_ini
from structops.config.layers import Config
from structops.config.loading import config_members, configured, object_of
from structops.config.syntax import Cell, Group, Line, Malformed, parse_whole
from structops.config.tokens import can_be_bare, value_of
from structops.core.cursor import quote_text
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.kinds.arrays import ArrayKind
from structops.kinds.strings import TextualKind

# A struct's line hides that of a lower layer, so it must give every field.
_EXPORT = PortFlags.ALL_FIELDS | PortFlags.ALL_DIGITS
_SAME = PortFlags.CASE_SENSITIVE


def save_config(source: type[Object] | Object, layers: Config, target: FilePath, *, per_object: bool = False) -> None:
    """Write an object's config fields, or a class default object's, to the ini file `target`, which may be new.

    It gets only what differs from `layers`, and loses the keys that no longer do. All else in it stays as it is. If it
    is one of `layers` itself, only those below it count. `per_object` writes to `[ObjectName ClassName]`.
    """
    obj, path = object_of(source), Path(target)
    file = read_ini(path) if path.exists() else IniFile()
    before, below = str(file), _below(layers, path)
    # The engine reads a saved file's lines as they stand, unless it says otherwise.
    has_operators = "saved" not in (part.lower() for part in path.absolute().parts[-4:]) or "UseCommands=true" in before
    for member, sections in config_members(obj, per_object):
        if PropFlag.DEPRECATED not in member.field.flags:
            with within(f"{type(obj).__name__}{member.step}"):
                _Saver(obj, member, sections, below, file).save(has_operators)
    if str(file) != before:
        path.parent.mkdir(parents=True, exist_ok=True)
        file.write(path)


class _Saver:
    """One field on its way into the file."""

    def __init__(self, obj: Object, member: Member, sections: list[str], below: Config, file: IniFile) -> None:
        self.schema: Schema = obj.__schema__
        self.member, self.sections, self.below, self.file = member, sections, below, file
        self.name, self.value = member.field.name, member.kind.own(getattr(obj, member.field.attribute))
        self.section = Section([part for part in file._parts if part.name.lower() == sections[-1].lower()])
        self.names = {name.lower() for name in (self.name, *member.field.was)}

    @property
    def old(self) -> list[Line]:
        return [line for part in self.section.parts for line in part.lines if self._is_ours(line)]

    def save(self, has_operators: bool) -> None:
        kind, inherited = self.member.kind, self._loaded(without=self.old)
        if kind.identical(self.value, inherited, _SAME):
            if not any(map(self._has_undeclared, self.old)):
                return self.section.discard(self.old)
        elif self.old and self._is_up_to_date():
            return None
        if self.member.field.dim:
            element = self.member.site.declared
            pairs = enumerate(zip(self.value, inherited, strict=True))
            new = [
                _line(f"{self.name}[{slot}]", element, item)
                for slot, (item, base) in pairs
                if not element.identical(item, base, _SAME)
            ]
        elif isinstance(kind, ArrayKind):
            new = self._array(kind, has_operators)
        else:
            new = [_line(self.name, kind, self.value)]
        written = [str(line) for line in new]
        self._replace(new, merges=True)
        # A struct's own text form can leave out fields that the old line has.
        if any("export_text_item" in one.hooks for one in self.schema.reach) and not self._is_up_to_date():
            self._replace([parse_line(text) for text in written], merges=False)
        return None

    def _loaded(self, without: list[Line]) -> Any:
        """What a load would give if the file lacked these lines."""
        layers, gone = Config(), set(without)
        wanted = {section.lower() for section in self.sections}
        for name, parts in [*self.below._layers, (None, self.file._parts)]:
            kept = (
                Part(part.name, None, [one for one in part.lines if self._is_ours(one) and one not in gone])
                for part in parts
                if part.name.lower() in wanted
            )
            layers._add(name, list(kept))
        return configured(self.member, self._constructed(), layers, self.sections, lenient=True)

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
        default = self.schema._as_constructed.get(field.attribute, field.default)
        return kind.default() if default is NO_DEFAULT else kind.copy(default)

    def _has_undeclared(self, line: Line) -> bool:
        """A struct's line may hold more than the class declares, which is not ours to remove."""
        if not isinstance(line.value, Group) or isinstance(self.member.kind, ArrayKind) or self.member.field.dim:
            return False
        return _has_more(line, _line(self.name, self.member.kind, self.value))

    def _array(self, kind: ArrayKind, has_operators: bool) -> list[Line]:
        inherited = self.below._slots(self.sections[-1], self.name).get(None, [])
        spellings = self._spellings(kind.element, [*self.old, *inherited])
        values = [_spelled(kind.element, item, is_element=True) for item in self.value]

        def lines(operator: str) -> list[Line]:
            return [key_line(operator + self.name).read_value(spellings.get(value, value)) for value in values]

        clear = key_line(f"!{self.name}").read_value("ClearArray")
        if not values:
            return [clear]
        if not has_operators:
            return lines("")
        added = lines("+")
        texts, lower = [text_of(line) for line in added], {text_of(line): line for line in inherited}
        wanted = set(texts)
        kept = [text for text in lower if text in wanted]
        if len(wanted) < len(texts):
            return [clear, *lines(".")]
        if texts[: len(kept)] != kept or len(lower) < len(inherited):
            return [clear, *added]
        removed = [key_line(f"-{self.name}").read_value(str(lower[text].value)) for text in lower if text not in wanted]
        return [*removed, *added[len(kept) :]]

    def _spellings(self, element: Kind[Any], lines: list[Line]) -> dict[str, str]:
        """How the files spell the elements that they have. `-` goes by that, and it may hold undeclared fields."""
        spellings = {}
        for line in lines:
            if line.operator in SETTERS and line.value:
                with contextlib.suppress(DecodeError):
                    value = import_line(element, line, None, lenient=True)
                    spellings[_spelled(element, value, is_element=True)] = str(line.value)
        return spellings

    def _over_inherited(self, line: Line) -> Line:
        """A struct's line hides that of a lower layer, so it carries on the fields that the class does not declare."""
        for lower in self.below._slots(self.sections[-1], self.name).get(line.index, [])[-1:]:
            if _has_more(lower, line):
                merged = key_line(line.prefix.removesuffix("=")).read_value(str(lower.value))
                _merge(merged, line)
                return merged
        return line

    def _replace(self, new: list[Line], *, merges: bool) -> None:
        """A line that has a counterpart in the file takes its place and its spelling."""
        if not self.section.parts:
            self.section.parts.append(Part(self.sections[-1], heading_line(self.sections[-1])))
            self.file._root().append(self.section.parts[0])
        merges = merges and not isinstance(self.member.kind, ArrayKind)
        old = {line.index: line for line in self.old if merges and line.operator in SETTERS}
        near, kept = next(reversed(self.old), None), set[Line]()
        for line in new:
            same = old.get(line.index)
            if same and (same.name or "").lower() == self.name.lower():
                _merge(same, line)
                kept.add(same)
            else:
                line = self._over_inherited(line) if merges else line
                self.section.insert(line, near)
                kept.add(near := line)
        self.section.discard(line for line in self.old if line not in kept)


def _below(layers: Config, target: Path) -> Config:
    below = Config()
    for name, parts in layers._layers:
        if name and os.path.realpath(name) == os.path.realpath(target):
            break
        below._add(name, parts)
    return below


def _line(key: str, kind: Kind[Any], value: Any) -> Line:
    return key_line(key).read_value(_spelled(kind, value))


def _spelled(kind: Kind[Any], value: Any, *, is_element: bool = False) -> str:
    text = kind.export_text(value, None, _EXPORT)
    try:
        is_group = not isinstance(kind, TextualKind) and isinstance(parse_whole(text)[1], Group)
    except Malformed:
        is_group = False
    is_bare = is_group or (can_be_bare(Line(), text, "") and (text or not is_element))
    return text if is_bare else quote_text(text)


def _fields(cell: Cell) -> dict[tuple[str, int | None], Cell]:
    cells = cell.value.cells if isinstance(cell.value, Group) else ()
    return {(one.name.lower(), one.index): one for one in cells if one.name}


def _has_more(old: Cell, new: Cell) -> bool:
    fields = _fields(new)
    return any(key not in fields or _has_more(cell, fields[key]) for key, cell in _fields(old).items())


def _merge(old: Cell, new: Cell) -> None:
    """Change only the fields that differ, and keep those that the class does not declare."""
    fields = _fields(old)
    if fields and _fields(new) and isinstance(old.value, Group):
        for key, cell in _fields(new).items():
            if key in fields:
                _merge(fields[key], cell)
            else:
                Struct(old.value).insert(cell, None)
    elif not _means_the_same(old, new):
        after = value_of(str(new.value))
        if isinstance(after, str) and isinstance(new.value, str) and old.suffix.strip():
            new.value = quote_text(after)  # Else the comment that follows would be part of it.
        old.store(new.value)


def _means_the_same(old: Cell, new: Cell) -> bool:
    """`1` will do for `1.000000`, which only a float is spelled as. Strings such as `1.1` and `1.10` differ."""
    text = str(new.value)
    if re.fullmatch(r"-?[0-9]+\.[0-9]{6}|True|False", text) and not isinstance(new, Line):
        return value_of(str(old.value)) == value_of(text)
    return text_of(old) == text_of(new)
