from pathlib import Path

import pytest

from structops import testing
from tests.slow import sampled
from tests.testing.planted import PLANTED


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_bug_is_found(name):
    declare, message, options = PLANTED[name]
    with pytest.raises(testing.LawBroken, match=message):
        testing.check_laws(declare(bug=True), **options)


@pytest.mark.parametrize("name", sampled(list(PLANTED), 16))
def test_its_correct_twin_passes(name):
    declare, _, options = PLANTED[name]
    testing.check_laws(declare(bug=False), **options)


def test_the_manual_says_how_many_there_are():
    page = Path(__file__).parents[2] / "docs" / "reference" / "testing.md"
    assert f"finds all {len(PLANTED)} " in page.read_text(encoding="utf-8")
