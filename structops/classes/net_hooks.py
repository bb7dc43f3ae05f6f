"""Calling a struct's network hooks, and watching which of its fields a hook is busy with."""

import types
from typing import Any

from archives.bits.archive import BitArchive
from archives.bits.trace import BitTrace
from archives.errors import Error, member_step
from structops.reflection.fields import PropFlag
from structops.reflection.schema import Schema


def blank_like(schema: Schema, current: Any) -> Any:
    """What a value is loaded onto: the defaults, so that nothing stale is left, and the fields that are never sent."""
    instance = schema.starting_from(schema.cdo)
    for field, kind, _ in schema.members if type(current) is schema.cls else ():
        if PropFlag.NOT_REPLICATED in field.flags:
            vars(instance)[field.attribute] = kind.copy(getattr(current, field.attribute))
    return instance


def run_net_hook(ar: BitArchive, name: str, instance: Any, argument: Any) -> None:
    """A hook that returns False has failed (bOutSuccess). Whatever it raises on bad bits is put down to them."""
    schema: Schema = instance.__schema__
    watch = ar.trace and _Watch(instance, ar, ar.trace)
    try:
        with ar.nested():
            result = schema.hooks.call(name, instance, ar, argument, stand_in=watch and _StandIn(watch))
    except Error as error:
        raise error.within(watch.step() if watch else "") from error.__cause__
    except Exception as error:
        failure = ar.error(f"{schema.cls.__name__}.{name} raised {error!r}")
        raise failure.within(watch.step() if watch else "") from error
    finally:
        if watch:
            watch.turn_to(None)
    if result is False:
        raise ar.error(f"{schema.cls.__name__}.{name} reported a failure")


class _Watch:
    """Bits belong to the field that the hook assigns to after them, or else to the one that it last looked at."""

    def __init__(self, instance: Any, ar: BitArchive, trace: BitTrace) -> None:
        self.instance = instance
        self._ar = ar
        self._trace = trace
        self._start = ar.position
        self._attribute: str | None = None
        # Bits that follow a look at several fields in a row are a mask.
        self._is_one_of_several = False

    def step(self) -> str:
        names = {field.attribute: field.name for field in self.instance.__schema__.fields}
        return member_step(names.get(self._attribute, self._attribute)) if self._attribute else ""

    def turn_to(self, attribute: str | None) -> None:
        if attribute != self._attribute:
            has_bits = self._ar.position > self._start
            if self._attribute and has_bits and not self._is_one_of_several:
                self._trace.add(self.step(), self._start, self._ar.position, getattr(self.instance, self._attribute))
            self._is_one_of_several = bool(self._attribute and attribute) and not has_bits
            self._start, self._attribute = self._ar.position, attribute

    def assigned(self, attribute: str) -> None:
        self._attribute, self._is_one_of_several = attribute, False
        self._trace.assigned.add((id(self.instance), attribute))
        self.turn_to(None)


class _StandIn:
    """Takes the place of `self`, since nothing else can see a plain attribute being read."""

    def __init__(self, watch: _Watch) -> None:
        object.__setattr__(self, "watch", watch)

    def __getattribute__(self, name: str) -> Any:
        watch: _Watch = object.__getattribute__(self, "watch")
        if name in vars(watch.instance):
            watch.turn_to(name)
        found = getattr(watch.instance, name)
        is_own_method = isinstance(found, types.MethodType) and found.__self__ is watch.instance
        return types.MethodType(found.__func__, self) if is_own_method else found

    def __setattr__(self, name: str, value: Any) -> None:
        watch: _Watch = object.__getattribute__(self, "watch")
        setattr(watch.instance, name, value)
        watch.assigned(name)

    def __eq__(self, other: object) -> bool:
        return bool(object.__getattribute__(self, "watch").instance == other)
