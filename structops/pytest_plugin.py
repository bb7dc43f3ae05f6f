"""The pytest plugin: `pytest --structops-laws MODULE` tests every struct and object that the module declares.

pytest loads this for every run, so it imports Hypothesis only when it is asked to do something.
"""

import sys
from collections.abc import Generator
from functools import partial

import pytest

from archives.errors import Error

_HELP = "run the round-trip laws on every struct and object that this module declares"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--structops-laws", action="append", default=[], metavar="MODULE", help=_HELP)
    parser.addini("structops_laws", _HELP, type="args")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(
    session: pytest.Session, config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    # A wrapper runs first, so that -k and the other filters see these items too.
    for module in dict.fromkeys([*config.getoption("structops_laws"), *config.getini("structops_laws")]):
        from structops.testing.suite import check_laws, types_in

        if str(config.rootpath) not in sys.path:
            sys.path.append(str(config.rootpath))
        try:
            found = types_in(module)
        except (ImportError, Error) as error:
            raise pytest.UsageError(f"--structops-laws {module}: {error}") from None
        items += [
            _Laws.from_parent(session, name=f"laws[{module}.{cls.__name__}]", check=partial(check_laws, cls))
            for cls in found
        ]
    return (yield)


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
