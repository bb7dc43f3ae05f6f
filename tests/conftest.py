import gc

import pytest
from hypothesis import settings

import structops as so
from archives.wrappers.base import REGISTERED
from tests.delta.generating import generating

pytest.register_assert_rewrite("tests.checks")
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, report_multiple_bugs=False
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Thousands of collected tests would otherwise be gone over at each collection of garbage."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def fresh_registries():
    with so.Heap():
        yield
    REGISTERED.clear()


@pytest.fixture(scope="module", params=[False, True], ids=["general path", "generated code"])
def either_code(request):
    """A class gets generated code only once it has been used often, so a small test would never reach it."""
    with generating(request.param):
        yield request.param
