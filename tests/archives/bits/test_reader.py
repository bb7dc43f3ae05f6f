"""The reader holds a window of bits, which must never show."""

import copy
import pickle
import random

import pytest

from archives import BitReader, DecodeError

DATA = random.Random(1).randbytes(400)


def bits_at(start, count):
    return int.from_bytes(DATA, "little") >> start & (1 << count) - 1


def test_any_width_from_any_position():
    chance, ar, position = random.Random(2), BitReader(DATA), 0
    for _ in range(2000):
        if position > 2400 or chance.random() < 0.05:
            ar.position = position = chance.randrange(2400)
        count = chance.choice([0, 1, 7, 32, 255, 256, 257, 700])
        assert ar.bits(count) == bits_at(position, count)
        position += count
        assert (ar.position, ar.remaining) == (position, 3200 - position)


@pytest.mark.parametrize("count", [-1, 18, 1 << 80])
def test_a_count_that_does_not_fit_moves_nothing(count):
    ar = BitReader(DATA, 20)
    ar.bits(3)
    with pytest.raises(DecodeError, match=f"needs {count} bits, 17 are left, at bit 3"):
        ar.bits(count)
    assert ar.bits(17) == bits_at(3, 17)


def test_a_sized_value_cannot_read_past_its_size():
    ar = BitReader(DATA)
    ar.bits(3)
    with pytest.raises(DecodeError, match="needs 11 bits, 10 are left"):
        ar.exactly(10, BitReader.bits, 11)
    assert (ar.exactly(10, BitReader.bits, 10), ar.bits(40)) == (bits_at(3, 10), bits_at(13, 40))


@pytest.mark.parametrize("clone", [copy.copy, lambda ar: pickle.loads(pickle.dumps(ar))])
def test_a_copy_reads_on_by_itself(clone):
    ar = BitReader(DATA, net_version=20)
    ar.bits(3)
    twin = clone(ar)
    assert (twin.bits(9), twin.net_version, ar.position) == (bits_at(3, 9), 20, 3)
