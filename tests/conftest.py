import pytest
from hypothesis import settings

from archives.wrappers.base import REGISTERED

pytest.register_assert_rewrite("tests.checks")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def forget_registered_wrappers():
    yield
    REGISTERED.clear()
