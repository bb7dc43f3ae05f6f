"""The pytest plugin: `pytest --structops-laws MODULE` tests every struct and object that the module declares.

pytest loads this for every run, so it imports Hypothesis only when it is asked to do something.
"""

import sys
from collections.abc import Generator
from functools import partial

import pytest

from archives.errors import Error

_HELP = "run the round-trip laws on every struct and object that this module declares"
_EXACT_HELP = "in the round-trip laws, require that net hooks deliver what was sent"
_TOLERANCE_HELP = "a field's precision, range or both on the net: speed=0.01, Shot.level=0,100 or yaw=0,360,0.1"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--structops-laws", action="append", default=[], metavar="MODULE", help=_HELP)
    parser.addini("structops_laws", _HELP, type="args")
    parser.addoption("--structops-exact-net", action="store_true", help=_EXACT_HELP)
    parser.addini("structops_exact_net", _EXACT_HELP, type="bool")
    parser.addoption("--structops-tolerance", action="append", default=[], metavar="FIELD=N", help=_TOLERANCE_HELP)
    parser.addini("structops_tolerance", _TOLERANCE_HELP, type="linelist")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    # A wrapper runs first, so that -k and the other filters see these items too.
    if modules := dict.fromkeys([*config.getoption("structops_laws"), *config.getini("structops_laws")]):
        items += _items(session, config, list(modules))
    return (yield)


def _items(session: pytest.Session, config: pytest.Config, modules: list[str]) -> list[pytest.Item]:
    from structops.testing.suite import check_laws, tolerances_for, types_in

    if str(config.rootpath) not in sys.path:
        sys.path.append(str(config.rootpath))
    found = []
    for module in modules:
        try:
            found += [(f"laws[{module}.{cls.__name__}]", cls) for cls in types_in(module)]
        except (ImportError, Error) as error:
            raise pytest.UsageError(f"--structops-laws {module}: {error}") from None
    lines = [*config.getini("structops_tolerance"), *config.getoption("structops_tolerance")]
    try:
        tolerance = tolerances_for([cls for _, cls in found], dict(map(_tolerance, lines)))
    except Error as error:
        raise pytest.UsageError(f"--structops-tolerance: {error}") from None
    exact_net = config.getoption("structops_exact_net") or config.getini("structops_exact_net")
    check = partial(check_laws, exact_net=exact_net, tolerance=tolerance)
    return [_Laws.from_parent(session, name=name, check=partial(check, cls)) for name, cls in found]


def _tolerance(line: str) -> tuple[str, float | list[float]]:
    name, _, text = line.partition("=")
    try:
        numbers = [int(word) if word.strip(" -").isdecimal() else float(word) for word in text.strip(" ()").split(",")]
    except ValueError:
        raise pytest.UsageError(f"--structops-tolerance {line}: expected {_TOLERANCE_HELP}") from None
    return name.strip(), numbers if len(numbers) > 1 else numbers[0]


class _Laws(pytest.Item):
    def __init__(self, *, check: partial[None], **arguments: object) -> None:
        super().__init__(**arguments)  # type: ignore[arg-type]
        self._check = check

    def runtest(self) -> None:
        self._check()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: object = None) -> str:
        """The broken law and the shrunk example. The frames between are the library's."""
        return excinfo.exconly()

    def reportinfo(self) -> tuple[str, None, str]:
        return str(self.path), None, self.name
