"""Round-trip testing for a user's declared types. It needs the `testing` extra. Read `laws.py` first.

The library's own tests and their fixtures belong in `tests/`.
"""

from structops.testing.laws import LawBroken, assert_roundtrip
from structops.testing.migration_laws import check_migrations
from structops.testing.strategies import instances, register_strategy
from structops.testing.suite import check_laws, laws_for

__all__ = [
    "LawBroken",
    "assert_roundtrip",
    "check_laws",
    "check_migrations",
    "instances",
    "laws_for",
    "register_strategy",
]
