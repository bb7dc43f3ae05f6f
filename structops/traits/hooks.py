"""The method that each trait calls (ICppStructOps), and the checks on a class that declares one.

`HOOKS` pairs flags with methods. These modules act on them:

    reflection/schema.py         ZERO_CONSTRUCTOR, COPY, IDENTICAL, IDENTICAL_VIA_EQUALITY
    reflection/garbage.py        ADD_STRUCT_REFERENCED_OBJECTS
    classes/struct_kind.py       both serializers, POST_SERIALIZE, ATOMIC, IMMUTABLE, both text traits, NET_SERIALIZER
    migrations/conversion.py     both mismatched-tag traits
    net/values.py                NET_DELTA_SERIALIZER, only for a whole property
    net/replication/protocol.py  NET_SHARED_SERIALIZATION
"""

import contextlib
import inspect
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any, NamedTuple

from archives.errors import SchemaError, suggest
from structops.traits.flags import ANY_SERIALIZER, OWN_EQUALITY, Trait

_ANY_MISMATCH = Trait.SERIALIZE_FROM_MISMATCHED_TAG | Trait.STRUCTURED_SERIALIZE_FROM_MISMATCHED_TAG
_ANY_NET = Trait.NET_SERIALIZER | Trait.NET_DELTA_SERIALIZER | Trait.NET_SHARED_SERIALIZATION
# An object's properties are always tagged, and it is never a property's value.
_STRUCT_ONLY = ANY_SERIALIZER | _ANY_MISMATCH | _ANY_NET | Trait.IMMUTABLE | Trait.ZERO_CONSTRUCTOR


class _Hook(NamedTuple):
    # The flags that call it. Two flags share a hook where the engine overloads one method name.
    traits: Trait
    parameters: tuple[str, ...] = ()
    # How many of the last parameters a hook may leave out.
    optional: int = 0
    # Whether it decides what is written or read, so that going field by field cannot stand in for it.
    is_format: bool = False


HOOKS = {
    "__copy__": _Hook(Trait.COPY),
    "identical": _Hook(Trait.IDENTICAL, ("other", "port_flags"), 1),
    "__eq__": _Hook(Trait.IDENTICAL_VIA_EQUALITY, ("other",)),
    "export_text_item": _Hook(Trait.EXPORT_TEXT_ITEM, ("default", "port_flags"), 2, True),
    "import_text_item": _Hook(Trait.IMPORT_TEXT_ITEM, ("cursor", "port_flags"), 1, True),
    "add_struct_referenced_objects": _Hook(Trait.ADD_STRUCT_REFERENCED_OBJECTS, ("collector",)),
    "serialize": _Hook(ANY_SERIALIZER, ("ar",), 0, True),
    "post_serialize": _Hook(Trait.POST_SERIALIZE, ("ar",), 1),
    "net_serialize": _Hook(Trait.NET_SERIALIZER, ("ar", "package_map"), 1, True),
    "net_delta_serialize": _Hook(Trait.NET_DELTA_SERIALIZER, ("ar", "base"), 1, True),
    "serialize_from_mismatched_tag": _Hook(_ANY_MISMATCH, ("tag", "ar"), 0, True),
}


_declining = ContextVar("declining", default=False)


@contextlib.contextmanager
def unported_hooks_decline() -> Iterator[None]:
    """For comparing declarations, where no byte reaches a file: an unported hook returns False, and does not raise."""
    token = _declining.set(True)
    try:
        yield
    finally:
        _declining.reset(token)


class Hooks:
    """The hooks that one class has turned on. `unported` is where the C++ is for those that it may lack."""

    def __init__(self, cls: type, traits: Trait, library: tuple[type, ...], unported: str | None = None) -> None:
        self._cls = cls
        self._traits = traits
        self._library = library
        self._arity = {
            name: _arity(getattr(cls, name), hook)
            for name, hook in HOOKS.items()
            if traits & hook.traits and self._owner(name)
        }
        self.unported = unported
        wanted = (name for name, hook in HOOKS.items() if unported and traits & hook.traits and hook.is_format)
        self._lacking = {name for name in wanted if name not in self._arity}

    def __contains__(self, name: str) -> bool:
        return name in self._arity or name in self._lacking

    def supply(self, name: str, method: Any) -> None:
        """Give the class a hook after its creation."""
        hook = HOOKS[name]
        if not self._traits & hook.traits:
            raise SchemaError(f"{self._cls.__name__}.{name} is never called without {_spell(hook.traits, ' or ')}")
        if (arity := _arity(method, hook)) is None:
            raise SchemaError(f"{name} must be callable as {_signature(name)}")
        setattr(self._cls, name, method)
        self._arity[name] = arity
        self._lacking.discard(name)

    def call(self, name: str, instance: Any, *arguments: object, stand_in: Any = None) -> Any:
        """Run a hook with as many of `arguments` as it takes. A frozen struct may assign to itself meanwhile."""
        if name in self._lacking:
            if _declining.get():
                return False
            owner = self._cls.__name__
            hint = f"write {_signature(name)} under @structops.headers.port({owner})"
            raise SchemaError(f"{owner}.{name} has not been ported from the C++ at {self.unported}", hint=hint)
        was_thawed = instance.__thawed__
        object.__setattr__(instance, "__thawed__", True)
        try:
            return getattr(instance if stand_in is None else stand_in, name)(*arguments[: self._arity[name]])
        finally:
            object.__setattr__(instance, "__thawed__", was_thawed)

    def faults(self, *, is_object: bool) -> Iterator[str]:
        traits = self._traits
        for name, hook in HOOKS.items():
            owner = self._owner(name)
            signature = _signature(name)
            if self.unported and not owner:
                continue
            if traits & hook.traits and not owner:
                own = [method for method, value in vars(self._cls).items() if callable(value) and method not in HOOKS]
                near = suggest(name, own) or ""
                typo = f" ({near.replace('did you mean', 'a misspelling in')})" if near.startswith("did") else ""
                yield f"{_spell(traits & hook.traits, ' and ')} needs the method {signature}{typo}"
            elif traits & hook.traits and self._arity[name] is None:
                yield f"{name} must be callable as {signature}"
            elif not traits & hook.traits and owner and (owner is self._cls or "__schema__" not in vars(owner)):
                yield f"{name} is never called without {_spell(hook.traits, ' or ')}"
        if OWN_EQUALITY in traits:
            yield "Trait.IDENTICAL and Trait.IDENTICAL_VIA_EQUALITY exclude each other"
        if Trait.NET_SHARED_SERIALIZATION in traits and Trait.NET_SERIALIZER not in traits:
            yield "Trait.NET_SHARED_SERIALIZATION needs Trait.NET_SERIALIZER"
        if is_object and traits & _STRUCT_ONLY:
            yield f"only a struct can have {_spell(traits & _STRUCT_ONLY, ' or ')}"

    def _owner(self, name: str) -> type | None:
        """The user's class that defines a method."""
        return next((cls for cls in self._cls.__mro__ if name in vars(cls) and cls not in self._library), None)


def _signature(name: str) -> str:
    return f"{name}({', '.join(('self', *HOOKS[name].parameters))})"


def _arity(method: Any, hook: _Hook) -> int | None:
    for count in range(len(hook.parameters), len(hook.parameters) - hook.optional - 1, -1):
        try:
            inspect.signature(method).bind(*[None] * (count + 1))
        except TypeError:
            continue
        return count
    return None


def _spell(traits: Trait, joint: str) -> str:
    return joint.join(f"Trait.{trait.name}" for trait in traits)


def has_hook(kind: object, name: str) -> bool:
    """Whether this is the kind of a declared struct that defines the hook."""
    return name in getattr(kind, "hooks", ())
