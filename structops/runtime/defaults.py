"""Building classes' default objects, and filling them from config for as long as a module or an engine runs."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from structops.config.layers import Config
from structops.config.loading import load_config
from structops.reflection.fields import PropFlag
from structops.reflection.schema import Schema, schemas

# UObject's own, for a class that names none.
ENGINE_INI = "Engine"


class Defaults:
    """CDOs belong to the process, so each is put back as it was, and the next engine starts afresh."""

    def __init__(self, config: Callable[[str], Config] | None) -> None:
        self._config = config
        self._filled: set[Schema] = set()

    @contextlib.contextmanager
    def built(self, classes: Iterable[Any]) -> Iterator[None]:
        found = [cls.__schema__ for cls in classes if hasattr(cls, "__schema__")]
        with contextlib.ExitStack() as undo:
            for schema in dict.fromkeys(one for own in found for one in reversed(own.lineage)):
                cdo = schema.cdo
                attributes = [field.attribute for field in schema.fields if PropFlag.CONFIG in field.flags]
                if self._config and schema.is_object and attributes and schema not in self._filled:
                    undo.callback(vars(cdo).update, {attribute: vars(cdo)[attribute] for attribute in attributes})
                    undo.callback(self._filled.discard, schema)
                    self._filled.add(schema)
                    load_config(schema.cls, self._config(schema.config or ENGINE_INI))
            yield

    def mentioned(self) -> list[type]:
        """The declared classes that the config has a section for, or for whose parent it has."""
        if (config := self._config) is None:
            return []
        objects = [(schema, schema.config or ENGINE_INI) for schema in schemas() if schema.is_object]
        sections = {name: set(map(str.lower, config(name).sections())) for name in {name for _, name in objects}}
        return [
            schema.cls
            for schema, name in reversed(objects)
            if any(one.path.lower() in sections[name] for one in schema.lineage)
        ]
