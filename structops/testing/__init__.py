"""Round-trip testing for a user's declared types. It needs the `testing` extra. Read `laws.py` first.

The library's own tests and their fixtures belong in `tests/`.
"""

from structops.testing.golden import check_golden, record_golden
from structops.testing.laws import LawBroken, assert_roundtrip
from structops.testing.migration_laws import check_migrations
from structops.testing.strategies import instances, register_strategy
from structops.testing.suite import check_laws, laws_for
from structops.testing.tolerance import NetLossWarning

__all__ = [
    "LawBroken",
    "NetLossWarning",
    "assert_roundtrip",
    "check_golden",
    "check_laws",
    "check_migrations",
    "instances",
    "laws_for",
    "record_golden",
    "register_strategy",
]
