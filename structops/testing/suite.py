"""Running the laws over generated values, for one type or for every type in a module."""

import importlib
import types
from collections.abc import Callable, Sequence
from typing import Any

from hypothesis import HealthCheck, given, settings

from archives.errors import SchemaError
from structops.classes.introspection import declared_types
from structops.testing.laws import ENGINES, assert_roundtrip
from structops.testing.strategies import instances


def check_laws(cls: Any, *, engines: Sequence[str] = ENGINES) -> None:
    """Run `assert_roundtrip` on generated values of a type. A failure comes with the smallest example found."""

    def laws(value: Any) -> None:
        assert_roundtrip(value, type=cls, engines=engines)

    run_on_instances(cls, laws, f"laws_of_{getattr(cls, '__name__', 'value')}")


def run_on_instances(cls: Any, test: Callable[[Any], None], name: str) -> None:
    # Hypothesis keeps failing examples, and derives seeds, by a test's name.
    test.__name__ = test.__qualname__ = name
    unhurried = settings(deadline=None, report_multiple_bugs=False, suppress_health_check=list(HealthCheck))
    unhurried(given(instances(cls))(test))()


def types_in(module: types.ModuleType | str) -> list[type]:
    module = importlib.import_module(module) if isinstance(module, str) else module
    found = [cls for cls in declared_types(module) if hasattr(cls, "__schema__") and "<locals>" not in cls.__qualname__]
    if not found:
        raise SchemaError(f"{module.__name__} declares no Struct or Object, so there would be nothing to test")
    return found


def laws_for(module: types.ModuleType | str, *, engines: Sequence[str] = ENGINES) -> Callable[..., None]:
    """A pytest test with a case for each struct and object that a module declares: `test_laws = laws_for(game)`."""
    import pytest

    @pytest.mark.parametrize("cls", types_in(module), ids=lambda cls: cls.__name__)
    def test_laws(cls: type) -> None:
        check_laws(cls, engines=engines)

    return test_laws
