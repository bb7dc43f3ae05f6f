"""The files in corpora/ never change: what a release stored must open in every later one."""

import pytest

import structops as so
from tests.samples import CORPORA, SAMPLES


@pytest.mark.parametrize("name", SAMPLES)
def test_stored_json_gives_the_stored_save(name):
    data = (CORPORA / f"{name}.sav").read_bytes()
    assert so.read_save(data).payload() == so.read_save(SAMPLES[name]()).payload()
    assert so.save_from_json((CORPORA / "json-v1" / f"{name}.json").read_bytes()).to_bytes() == data


@pytest.mark.parametrize("name", SAMPLES)
def test_json_is_written_as_stored(name):
    stored = (CORPORA / "json-v1" / f"{name}.json").read_text(encoding="utf-8")
    assert so.save_to_json(so.read_save(CORPORA / f"{name}.sav")) == stored
