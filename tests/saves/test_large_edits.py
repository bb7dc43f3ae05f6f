"""A large save is packed by zlib-ng once it has been edited, and by zlib while it may be the game's own file."""

import random
import zlib

import pytest

import structops as so
from archives.wrappers.chunked import Chunked
from archives.wrappers.deflate import Zlib
from archives.wrappers.palworld import Palworld
from tests.gvas import UE427 as ue

_WORDS = [f"word{number} " for number in range(50)]
PAYLOAD = ue.save(ue.int("Gold", 1), ue.str("Story", "".join(random.Random(1).choices(_WORDS, k=160_000))))


@pytest.mark.parametrize("wrapper", [Palworld("PlZ2"), Chunked(2, "gzip", 1 << 17, 0)], ids=str)
def test_round_trips(wrapper):
    data = wrapper.wrap(PAYLOAD)
    save = so.read_save(data)
    assert '"packed"' not in (text := so.save_to_json(save))
    assert save.to_bytes() == so.save_from_json(text).to_bytes() == data
    save["Gold"] = 2
    again = so.read_save(edited := save.to_bytes())
    assert (again["Gold"], again.wrappers) == (2, save.wrappers)
    assert len(edited) < 1.15 * len(data)
    assert so.save_from_json(so.save_to_json(save)).to_bytes() == edited
    assert so.save_from_json(so.save_to_json(again)).to_bytes() == edited


def test_the_stream_starts_as_it_did():
    save = so.read_save(data := Zlib().wrap(PAYLOAD))
    save["Gold"] = 2
    assert (edited := save.to_bytes())[:2] == data[:2]
    assert zlib.decompress(edited) == save.payload()
