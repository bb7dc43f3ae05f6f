"""When generated code is used. It is made once a class has been met often enough to repay that."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from archives.archive import Archive, as_string
from archives.memory import Reader, Writer
from structops.core.memo import Memo
from structops.delta.codegen import loading, saving
from structops.delta.codegen.plan import can_generate, is_affected_by
from structops.redirects import fingerprint
from structops.reflection.schema import BoundSchema
from structops.reflection.session import Session, session_of

WORTHWHILE_AFTER = 32


class Generated:
    def __init__(self, binding: BoundSchema) -> None:
        self._binding = binding
        self._uses = 0
        self._affected: Memo[str, bool] = Memo(8)

    def load_onto(self, ar: Reader, instance: Any, merge: bool) -> bool:
        """Whether it has loaded the instance."""
        session = self._session_for(ar, 1)
        return session is not None and self._load_onto(ar, instance, merge, session)

    def load_new(self, ar: Reader, count: int, into: list[Any], defaults: Any, merge: bool) -> None:
        """Append as many as come next and fit, of `count` instances that start as copies of `defaults`."""
        if session := self._session_for(ar, count):
            self._load_new(ar, count, into, defaults, merge, session)

    def save(self, ar: Writer, instances: Iterable[Any], count: int, start: Any, merge: bool) -> list[Any] | None:
        """Save instances from an iterator. If that stops at one, it is returned in a list."""
        if session := self._session_for(ar, count):
            return self._save(ar, instances, start, merge, session)  # type: ignore[no-any-return]
        return [next(iter(instances))]

    def _session_for(self, ar: Archive, count: int) -> Session | None:
        """None if generated code is not to be used."""
        if self._uses <= WORTHWHILE_AFTER:
            self._uses = max(self._uses + 1, count)
            if self._uses <= WORTHWHILE_AFTER:
                return None
        session = ar.context if type(ar.context) is Session else session_of(ar)
        if session.save_game_only or not self._is_possible or ar.names is not as_string or ar.depth >= ar.limits.depth:
            return None
        if (redirects := session.redirects) is not None and ar.loading:
            if (is_affected := self._affected.get(key := fingerprint(redirects))) is None:
                is_affected = self._affected.keep(key, is_affected_by(redirects, self._binding))
            return None if is_affected else session
        return session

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
