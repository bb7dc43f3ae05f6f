"""Ini files in layers, each later one over the earlier (the engine's config hierarchy)."""

from pathlib import Path
from typing import Any

from archives.errors import SchemaError
from archives.io.files import FilePath, Source, naming, read_source
from structops.config.ini_syntax import KeyValues, SectionPart, parse_ini, split_slot
from structops.textfiles.syntax import Line, text_of
from structops.textfiles.text_form import decode_file
from structops.textfiles.typed_import import LENIENT_HINT

Slots = dict[int | None, list[Line]]


class LayerStack:
    """The lines of several files, and each key's values after them. It is the inside of a Config."""

    def __init__(self) -> None:
        self.layers: list[tuple[str | None, list[SectionPart]]] = []
        self.files: dict[Line, str | None] = {}
        self.names: dict[str, str] = {}
        # By section, key and slot.
        self.values: dict[str, dict[str, dict[int | None, KeyValues]]] = {}
        # The one that the user has stated, for files with no BOM.
        self.encoding: str | None = None

    def slots(self, section: str, name: str) -> Slots:
        slots = self.values.get(section.lower(), {}).get(name.lower(), {})
        return {slot: held.lines for slot, held in slots.items() if held.is_given}

    def add(self, file: str | None, parts: list[SectionPart]) -> None:
        self.layers.append((file, parts))
        started: set[KeyValues] = set()
        for part in parts:
            if part.heading:
                self.names.setdefault(part.name.lower(), part.name)
            keys = self.values.setdefault(part.name.lower(), {})
            for line in part.lines:
                if line.name is None:
                    continue
                held = keys.setdefault(line.name.lower(), {}).setdefault(line.index, KeyValues())
                if held not in started:
                    started.add(held)
                    held.start_layer()
                held.apply(line)
                self.files[line] = file

    def file_of(self, section: str, name: str) -> str | None:
        """The file that gives a key its value."""
        return self.files[self.slots(section, name)[None][-1]]


class Config:
    """What each key holds after all the layers, as text. Sections and keys are found in any letter case."""

    def __init__(self) -> None:
        self._stack = LayerStack()

    def sections(self) -> list[str]:
        """The sections' names, as they were first spelled."""
        return list(self._stack.names.values())

    def keys(self, section: str) -> list[str]:
        """The keys that hold a value in a section. A static array has one for each slot, such as `Key[3]`."""
        keys = self._stack.values.get(section.lower(), {}).values()
        firsts = (line for slots in keys for held in slots.values() for line in held.lines[:1])
        return [f"{line.name}{'' if line.index is None else f'[{line.index}]'}" for line in firsts]

    def get(self, section: str, key: str) -> str | None:
        """A key's value, which is the last if it has several, or None."""
        return next(reversed(self.get_array(section, key)), None)

    def get_array(self, section: str, key: str) -> list[str]:
        """All of a key's values."""
        name, slot = split_slot(key)
        return [text_of(line) for line in self._stack.slots(section, name).get(slot, ())]


def stack_of(config: Config) -> LayerStack:
    return config._stack


def read_config(*sources: Source, lenient: bool = False, encoding: str | None = None) -> Config:
    """The layered view of ini files, each later one over the earlier. A source is a path, bytes or a binary file.

    A line that is neither a heading, a key nor a comment is an error, unless `lenient`. `encoding` is that of the
    files with no BOM, here and in `save_config`.
    """
    config = Config()
    config._stack.encoding = encoding
    for source in sources:
        data, name = read_source(source)
        with naming(name):
            decoded, _ = decode_file(data, encoding)
            decoded.warn(name)
            parts = parse_ini(decoded.text)
            for line in () if lenient else (line for part in parts for line in part.all_lines()):
                # What is wrong inside a value shows when it is loaded, since a string may hold anything.
                if line.fault and line.name is None:
                    raise line.error(LENIENT_HINT)
        config._stack.add(name, parts)
    return config


def find_layers(
    project: FilePath, name: str | type[Any], *, platform: str | None = None, engine: FilePath | None = None
) -> list[Path]:
    """The ini files that a project has for a name such as "Game", or for a class's `config`, the lowest layer first.

    `project` is its folder or its .uproject file, and `engine` is the folder that holds the engine's own Config.
    """
    kind = name if isinstance(name, str) else name.__schema__.config
    if not kind:
        raise SchemaError(f"{getattr(name, '__name__', 'the name')} names no ini files", hint='such as config="Game"')
    root = Path(project)
    root = root.parent if root.is_file() else root
    base = None if engine is None else Path(engine)
    for folder in filter(None, (root, base)):
        folder.stat()  # A mistyped folder must not pass for one with no settings.
    layers = [(base, "Config/Base.ini"), (base, f"Config/Base{kind}.ini")]
    if platform:
        folders = (f"Config/{platform}", f"Platforms/{platform}/Config")
        layers += [(base, f"{folder}/Base{platform}{kind}.ini") for folder in folders]
    layers.append((root, f"Config/Default{kind}.ini"))
    if platform:
        layers += [(top, f"{folder}/{platform}{kind}.ini") for top in (base, root) for folder in folders]
    layers.append((root, f"Config/User{kind}.ini"))
    if platform:
        layers.append((root, f"Saved/Config/{platform}/{kind}.ini"))
    found = (_in_any_case(top, path) for top, path in layers if top)
    return [path for path in found if path and path.is_file()]


def _in_any_case(folder: Path, relative: str) -> Path | None:
    """Projects come from Windows, where letter case does not count."""
    for name in relative.split("/"):
        entries = sorted(folder.iterdir(), key=lambda entry: entry.name != name) if folder.is_dir() else []
        if not (found := next((entry for entry in entries if entry.name.lower() == name.lower()), None)):
            return None
        folder = found
    return folder
