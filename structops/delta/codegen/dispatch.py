"""When generated code is used. It is made once a class has been met often enough to repay that."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from archives.archive import Archive, as_string
from archives.memory import Reader, Writer
from structops.delta.codegen import loading, saving
from structops.delta.codegen.plan import can_generate
from structops.reflection.schema import BoundSchema
from structops.reflection.session import session_of

WORTHWHILE_AFTER = 32


class Generated:
    def __init__(self, binding: BoundSchema) -> None:
        self._binding = binding
        self._uses = 0

    def load_onto(self, ar: Reader, instance: Any, merge: bool) -> bool:
        """Whether it has loaded the instance."""
        return self._serves(ar, 1) and self._load_onto(ar, instance, merge)

    def load_new(self, ar: Reader, count: int, into: list[Any], merge: bool) -> None:
        """Append as many of `count` instances as come next and fit."""
        if self._serves(ar, count - len(into)):
            self._load_new(ar, count, into, merge)

    def save(self, ar: Writer, instances: Iterable[Any], count: int, start: Any, merge: bool) -> list[Any] | None:
        """Save instances from an iterator. If that stops at one, it is returned in a list."""
        if not self._serves(ar, count):
            return [next(iter(instances))]
        session = session_of(ar)
        return self._save(ar, instances, start, merge, session.delta, session.canonical)  # type: ignore[no-any-return]

    def _serves(self, ar: Archive, count: int) -> bool:
        self._uses = max(self._uses + 1, count)
        if self._uses <= WORTHWHILE_AFTER or not self._is_possible:
            return False
        session = session_of(ar)
        is_watched = ar.loading and (session.report is not None or session.redirects is not None)
        return not (is_watched or session.save_game_only) and ar.names is as_string and ar.depth < ar.limits.depth

    @cached_property
    def _is_possible(self) -> bool:
        return can_generate(self._binding)

    @cached_property
    def _load_onto(self) -> Any:
        return loading.load_onto(self._binding)

    @cached_property
    def _load_new(self) -> Any:
        return loading.load_new(self._binding)

    @cached_property
    def _save(self) -> Any:
        return saving.save_each(self._binding)


def generated_for(binding: BoundSchema) -> Generated:
    found: Generated = binding.generated or Generated(binding)
    binding.generated = found
    return found
