"""Running the laws over generated values, for one type or for every type in a module."""

import bisect
import importlib
import itertools
import textwrap
import types
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import HealthCheck, given, settings

from archives.errors import SchemaError
from archives.numbers import U16
from structops.classes.introspection import declared_types
from structops.classes.operations import kind_of
from structops.testing.edges import Edge, edges
from structops.testing.laws import ENGINES, LawBroken, Laws, Refused
from structops.testing.strategies import instances
from structops.testing.tolerance import Stated, Tolerances


def check_laws(
    cls: Any, *, engines: Sequence[str] = ENGINES, exact_net: bool = False, tolerance: Stated | Tolerances | None = None
) -> None:
    """Check the laws on edge values and generated values of a type. A failure comes with the smallest example found.

    With `exact_net`, a net hook must deliver what was sent. `tolerance` gives a field, by its dotted path, a precision,
    a range, or both: `{"speed": 0.01, "level": (0, 100), "aim.yaw": (0, 360, 0.1)}`.
    """
    __tracebackhide__ = True
    laws = Laws(cls, engines, exact_net, tolerance)
    found = edges(laws.kind, laws.tolerances)
    for edge in found:
        if not edge.lengths:
            _check_value(laws, edge, found)
    for edge in found:
        if edge.lengths:
            _check_lengths(laws, edge)
    run_on_instances(cls, lambda value: laws.check(value), f"laws_of_{getattr(cls, '__name__', 'value')}")
    laws.losses.warn()


def _check_value(laws: Laws, edge: Edge, others: list[Edge]) -> None:
    __tracebackhide__ = True
    try:
        value = edge.make(0)
    except Exception:  # A constructor refuses it, so there is no such value.
        return
    try:
        laws.check(value, "full" if edge.is_early else "hooks")
        return
    except Refused:
        return
    except LawBroken as error:
        broken = error
    # It may be the value's length that is at fault, and then the smallest such length says more.
    for other in others:
        if other.lengths and other.steps == edge.steps:
            _check_lengths(laws, other._replace(lengths=tuple(n for n in other.lengths if n <= 33)), least=3)
    broken.add_note(f"Falsifying example: {textwrap.shorten(repr(edge.make(0)), 2000)}")
    raise broken


def _check_lengths(laws: Laws, edge: Edge, least: int = 0) -> None:
    __tracebackhide__ = True

    def fault(length: int) -> LawBroken | None:
        try:
            value = edge.make(length)
        except Exception:
            return None
        try:
            # The engine sends no array of more elements than this.
            is_sendable = edge.is_text or length <= U16.highest
            laws.check(value, "once", net=is_sendable)
            if not is_sendable and U16.highest not in edge.lengths:
                laws.check(edge.make(U16.highest), "once", disk=False)
        except LawBroken as broken:
            return None if isinstance(broken, Refused) and not edge.is_bounded else broken
        return None

    for passed, length in itertools.pairwise((-1, *edge.lengths)):
        if fault(length):
            length = bisect.bisect_left(range(length), True, passed + 1, key=lambda n: bool(fault(n)))
            if length < least or not (broken := fault(length)):
                return
            limit = f"if {length - 1} is its real maximum, " + (
                f"declare {edge.attribute} with prop(max_length={length - 1})"
                if edge.attribute
                else "give the field a strategy with register_strategy"
            )
            path = broken.path if broken.path.startswith(laws.name + edge.steps) else laws.name + edge.steps
            advice = f" ({limit})" if length > 1 else ""
            raise LawBroken(broken.law, path, f"at a length of {length}, {broken.detail}{advice}") from broken.__cause__


def run_on_instances(cls: Any, test: Callable[[Any], None], name: str, **options: Any) -> None:
    test.__name__ = test.__qualname__ = name
    options |= {"deadline": None, "report_multiple_bugs": False, "suppress_health_check": list(HealthCheck)}
    settings(derandomize=True, database=None, **options)(given(instances(cls))(test))()


def types_in(module: types.ModuleType | str) -> list[type]:
    module = importlib.import_module(module) if isinstance(module, str) else module
    found = [cls for cls in declared_types(module) if hasattr(cls, "__schema__") and "<locals>" not in cls.__qualname__]
    if not found:
        raise SchemaError(f"{module.__name__} declares no Struct or Object, so there would be nothing to test")
    return found


def laws_for(
    module: types.ModuleType | str,
    *,
    engines: Sequence[str] = ENGINES,
    exact_net: bool = False,
    tolerance: Stated | None = None,
) -> Callable[..., None]:
    """A pytest test with a case for each struct and object that a module declares: `test_laws = laws_for(game)`.

    A name in `tolerance` may start with a class, as in "Shot.speed". If not, it is for each class with that field.
    """
    import pytest

    classes = types_in(module)
    tolerances = tolerances_for(classes, tolerance)

    @pytest.mark.parametrize("cls", classes, ids=lambda cls: cls.__name__)
    def test_laws(cls: type) -> None:
        check_laws(cls, engines=engines, exact_net=exact_net, tolerance=tolerances)

    return test_laws


def tolerances_for(classes: Sequence[type], stated: Stated | None) -> Tolerances:
    return Tolerances.of(stated, [kind_of(cls) for cls in classes] if stated else [])
