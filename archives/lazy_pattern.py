"""Regular expressions that are compiled on first use. Every command imports dozens, and uses few of them."""

import re
from typing import Any, AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: Any, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, found := getattr(re.compile(self.pattern, self._flags), name))
        return found


def lazy_pattern(pattern: AnyStr, flags: int = 0) -> "re.Pattern[AnyStr]":
    return cast("re.Pattern[AnyStr]", _LazyPattern(pattern, flags))
