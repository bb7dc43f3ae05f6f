"""What the values of TSet and TMap share: frozen keys in file order, and the keys removed from the default."""

import functools
import itertools
from collections.abc import Iterator, MutableMapping
from typing import TYPE_CHECKING, Any, NoReturn, Self, cast

from archives.errors import EncodeError, quote
from structops.core.frozen import freeze, freeze_each, frozen_error, is_frozen, salted_hash
from structops.core.kind import Kind
from structops.core.port_flags import PortFlags
from structops.core.protocols.pickling import reduce
from structops.core.tags.guessing import DECODING
from structops.kinds.containers import DuplicateKey, keep_repeats
from structops.kinds.strings import fold_case

MISSING: Any = object()


class _IndexedEntries(MutableMapping[Any, Any]):
    """Stands in for the dict once keys are edited by path: a dict can neither rename a key nor find a position."""

    def __init__(self, entries: dict[Any, Any]) -> None:
        self._values = dict(entries)
        # While this is None, the dict itself has the order.
        self._order: list[Any] | None = None
        self._spellings: dict[str, list[str]] = {}
        for key in entries:
            self._alike(key).append(key)

    def __getitem__(self, key: Any) -> Any:
        return self._values[key]

    def __setitem__(self, key: Any, value: Any) -> None:
        if key not in self._values:
            self._alike(key).append(key)
            if self._order is not None:
                self._order.append(key)
        self._values[key] = value

    def __delitem__(self, key: Any) -> None:
        if self._order is not None:
            self._values, self._order = dict(self.items()), None
        del self._values[key]
        self._forget(key)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._values if self._order is None else self._order)

    def __len__(self) -> int:
        return len(self._values)

    def key_at(self, position: int) -> Any:
        return next(itertools.islice(self._values, position, None)) if self._order is None else self._order[position]

    def keep_positions(self) -> list[Any]:
        if self._order is None:  # The dict is copied, since a loop may be going through it.
            self._values, self._order = dict(self._values), list(self._values)
        return self._order

    def rename(self, position: int, new: Any) -> None:
        order = self.keep_positions()
        self._forget(old := order[position])
        self._alike(new).append(new)
        order[position], self._values[new] = new, self._values.pop(old)

    def spellings_of(self, key: str) -> list[str]:
        return self._spellings.get(fold_case(key), [])

    def _alike(self, key: Any) -> list[Any]:
        return self._spellings.setdefault(fold_case(key), []) if isinstance(key, str) else []

    def _forget(self, key: Any) -> None:
        if isinstance(key, str):
            self._alike(key).remove(key)


class Keyed:
    __slots__ = ("_entries", "_has_repeats", "_key_kind", "_kind", "_lists", "_removed")

    def __init__(self, kind: Kind[Any], key_kind: Kind[Any], entries: dict[Any, Any], removed: list[Any]) -> None:
        self._kind = kind
        self._key_kind = key_kind
        self._entries: Any = entries
        self._has_repeats = DuplicateKey in map(type, entries)
        self._removed: Any = removed
        # The keys and the values as they were read, until a use of the entries has frozen and hashed the keys.
        self._lists: list[list[Any]] | None = None

    @property
    def removed(self) -> list[Any]:
        """The keys that the class default has and this value does not."""
        if self._removed == () and not is_frozen(self):
            self._removed = []
        return self._removed  # type: ignore[no-any-return]

    @removed.setter
    def removed(self, keys: list[Any]) -> None:
        self._removed = keys

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            with DECODING:
                if name in ("_entries", "_has_repeats") and self._lists is not None:
                    keys, values = self._lists
                    entries = keep_repeats(freeze_each(keys), values)
                    self._has_repeats, self._lists, self._entries = DuplicateKey in map(type, entries), None, entries
            return object.__getattribute__(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce(self._kind, self)

    def __iter__(self) -> Iterator[Any]:
        return (key.key if type(key) is DuplicateKey else key for key in self._entries)

    def __len__(self) -> int:
        lists = self._lists
        return len(lists[0] if lists else self._entries)

    def __contains__(self, key: object) -> bool:
        return self._stored_key(key) in self._entries

    def __copy__(self) -> Self:
        copied: Self = self._kind.check(self)
        return copied

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()

    def __frozen__(self) -> Any:
        entries = {key: freeze(value) for key, value in self._entries.items()}
        return _frozen_twin(cast(type, type(self)))(self._kind, self._key_kind, entries, freeze(self.removed))

    def clear(self) -> None:
        self._changing().clear()

    def _changing(self) -> dict[Any, Any]:
        return self._entries  # type: ignore[no-any-return]

    def _indexed(self) -> _IndexedEntries:
        if not isinstance(entries := self._changing(), _IndexedEntries):
            self._entries = _IndexedEntries(entries)
        return self._entries  # type: ignore[no-any-return]

    def _new_key(self, key: Any) -> Any:
        return freeze(self._key_kind.check(key))

    def _stored_key(self, key: Any) -> Any:
        """`key` in the form that entries have, or MISSING if none could have it."""
        try:
            return self._new_key(key) if self._entries else MISSING
        except EncodeError:
            return MISSING

    def _refuse_repeat(self, key: Any) -> None:
        if key in self:
            raise EncodeError("that key is already there")
        for other in self._indexed().spellings_of(key) if isinstance(key, str) else ():
            if self._key_kind.identical(key, other, PortFlags.NONE):
                raise EncodeError(f"{quote(other)} is already there", hint="the engine ignores case in keys")

    def _discard(self, stored: Any) -> None:
        entries = self._changing()
        del entries[stored]
        if self._has_repeats:
            for duplicate in [key for key in entries if type(key) is DuplicateKey and key.key == stored]:
                del entries[duplicate]

    def _entry_at(self, position: int) -> tuple[Any, Any]:
        """The stored key, which may be a `DuplicateKey`, and the value."""
        entries = self._entries
        is_indexed = isinstance(entries, _IndexedEntries)
        key = entries.key_at(position) if is_indexed else next(itertools.islice(entries, position, None))
        return key, entries[key]

    def _key_at(self, position: int) -> Any:
        key = self._entry_at(position)[0]
        return key.key if type(key) is DuplicateKey else key

    def _put_key(self, position: int, key: Any) -> None:
        """Change a key, keeping its entry's place."""
        old, new = self._entry_at(position)[0], self._new_key(key)
        if new in self._entries and new != old:
            raise EncodeError("another entry already has that key")
        self._indexed().rename(position, new)


# The library's own way into a map or a set. These are functions so that neither has public members for them.
discard_stored = Keyed._discard


def kind_of_keyed(keyed: Keyed) -> Any:
    return keyed._kind


def key_kind_of(keyed: Keyed) -> Kind[Any]:
    return keyed._key_kind


def has_repeats(keyed: Keyed) -> bool:
    return keyed._has_repeats


def stored_entries(keyed: Keyed) -> dict[Any, Any]:
    """Its own dictionary, in which a key that occurs again is a `DuplicateKey`."""
    return keyed._entries  # type: ignore[no-any-return]


def entries_to_change(keyed: Keyed) -> dict[Any, Any]:
    """As `stored_entries`, but refused if it is frozen."""
    return keyed._changing()


def replace_entries(keyed: Keyed, entries: dict[Any, Any]) -> None:
    keyed._entries, keyed._has_repeats, keyed._lists = entries, DuplicateKey in map(type, entries), None


@functools.cache
def _frozen_twin(keyed: type) -> Any:
    def refuse(self: Keyed) -> NoReturn:
        raise frozen_error()

    def hash_entries(self: Keyed) -> int:
        return hash(
            frozenset(salted_hash(entry) for entry in self._entries.items() if type(entry[0]) is not DuplicateKey)
        )

    def equals(self: Keyed, other: Any) -> Any:
        """A lookup copies its key, which in keys inside keys would be done again at each level."""
        if type(other) is type(self) and not (self._has_repeats or other._has_repeats):
            return self._entries == other._entries
        return cast(Any, keyed).__eq__(self, other)

    members = {
        "__eq__": equals,
        "__slots__": (),
        "_changing": refuse,
        "__is_frozen__": True,
        "__frozen__": lambda self: self,
        "__hash__": hash_entries,
    }
    return type(keyed.__name__, (keyed,), members)
