import itertools
import shutil

import pytest

from tests.samples import CORPORA
from tests.web.editor import running

_NUMBERS = itertools.count()


@pytest.fixture(scope="package")
def top(tmp_path_factory):
    return tmp_path_factory.mktemp("editor")


@pytest.fixture(scope="package")
def editor(top):
    """One for all the tests, since it is slow to start. Each has its own folder in it."""
    with running(top) as started:
        yield started


@pytest.fixture
def sample(top, monkeypatch):
    """Copies a file or a folder of corpora/, and gives the copy's name, which is also its path."""
    monkeypatch.chdir(top)
    (top / (folder := f"test{next(_NUMBERS)}")).mkdir()

    def copied(name):
        target = f"{folder}/{(CORPORA / name).name}"
        (shutil.copytree if (CORPORA / name).is_dir() else shutil.copyfile)(CORPORA / name, target)
        return target

    copied.folder = folder
    return copied
