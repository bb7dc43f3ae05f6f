"""The files in corpora/ never change: what a release stored must open in every later one."""

import json

import pytest

import structops as so
from tests.checks import IS_CLASSIC_ZLIB
from tests.samples import CORPORA, SAMPLES


@pytest.mark.parametrize("name", SAMPLES)
def test_stored_json_gives_the_stored_save(name):
    data = (CORPORA / f"{name}.sav").read_bytes()
    assert so.read_save(data).payload() == so.read_save(SAMPLES[name]()).payload()
    built, stored = so.save_from_json((CORPORA / "json-v1" / f"{name}.json").read_bytes()), so.read_save(data)
    assert (so.read_save(built.to_bytes()).payload(), built.wrappers) == (stored.payload(), stored.wrappers)
    assert built.to_bytes() == data or (stored.wrappers and not IS_CLASSIC_ZLIB)


@pytest.mark.parametrize("name", SAMPLES)
def test_json_is_written_as_stored(name):
    stored = (CORPORA / "json-v1" / f"{name}.json").read_text(encoding="utf-8")
    save = so.read_save(CORPORA / f"{name}.sav")
    written = so.save_to_json(save)
    if save.wrappers and not IS_CLASSIC_ZLIB:  # It may have to carry the file, which this zlib cannot make again.
        assert json.loads(written) | {"packed": None} == json.loads(stored) | {"packed": None}
    else:
        assert written == stored
