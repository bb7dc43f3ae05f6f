import pytest
from hypothesis import settings

import structops as so
from archives.wrappers.base import REGISTERED

pytest.register_assert_rewrite("tests.checks")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, report_multiple_bugs=False
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def fresh_registries():
    with so.Heap():
        yield
    REGISTERED.clear()
