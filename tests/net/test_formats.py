"""What the real vectors do not show."""

import math

import pytest
from bitstring import Bits
from hypothesis import given, strategies as st

import structops as so
from archives import BitReader, BitWriter
from structops import net
from tests.archives.test_archive import STORED, VALUES, everything
from tests.gvas import fstr, i32


@given(st.lists(st.integers(1, 700).flatmap(lambda width: st.tuples(st.just(width), st.integers(0, 2**width - 1)))))
def test_bits_agree_with_bitstring(fields):
    writer = BitWriter()
    for field in fields:
        writer.bits(*field)
    expected = Bits.from_bools(bool(value >> bit & 1) for width, value in fields for bit in range(width))
    assert writer.to_bits() == expected
    for reader in (BitReader(expected), BitReader(bytes(writer), writer.position)):
        assert ([(width, reader.bits(width)) for width, _ in fields], reader.remaining) == (fields, 0)


def test_whole_values_need_no_alignment():
    writer = BitWriter()
    writer.bit(True)
    writer.name = writer.string
    everything(writer, VALUES)
    assert int(writer) == int.from_bytes(STORED, "little") << 1 | 1
    reader = BitReader(writer.to_bits())
    reader.name = reader.string
    assert (reader.bit(), everything(reader, VALUES)) == (True, VALUES)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("None", 1),
        ("EName(7)", 7 << 2 | 1),
        ("Door_3", int.from_bytes(fstr("Door") + i32(4), "little") << 1),
        ("Door_03", int.from_bytes(fstr("Door_03") + i32(0), "little") << 1),
    ],
)
def test_a_name_is_an_index_or_text_and_a_number(name, stored):
    writer = BitWriter()
    writer.name(name)
    assert (int(writer), BitReader(writer.to_bits()).name()) == (stored, name)


@pytest.mark.parametrize(("value", "size"), [(0, 5), (3, 5), (4, 4), (15, 4), (16, 5), (19, 5)])
def test_a_bounded_number_drops_a_bit_that_could_not_be_set(value, size):
    writer = BitWriter()
    writer.bounded_int(20, value)
    assert (writer.position, BitReader(writer.to_bits()).bounded_int(20)) == (size, value)


def test_a_packed_number_has_at_most_32_bits():
    writer = BitWriter()
    writer.packed_int(2**32 - 1)
    assert bytes(writer) == b"\xff\xff\xff\xff\x1e"
    for data in (b"\xff\xff\xff\xff\x20", b"\xff" * 9):
        with pytest.raises(so.DecodeError, match="at bit"):
            BitReader(data).packed_int()


@pytest.mark.parametrize("version", [14, 26, 32, 35])
@given(st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3))
def test_a_vector_loses_at_most_half_a_step(version, components):
    writer = BitWriter(net_version=version)
    net.quantized_vector(writer, so.Vector(*components), scale=100, max_bits=30)
    loaded = net.quantized_vector(BitReader(writer.to_bits(), net_version=version), scale=100, max_bits=30)
    assert list(loaded) == pytest.approx(components, abs=0.005001, rel=0)


def test_a_ue5_vector_may_be_unscaled_or_plain():
    writer = BitWriter()
    writer.bits(7, 3), writer.bits(9, 0b111_010_001), writer.bits(7, 64), [writer.f64(0.1) for _ in range(3)]
    reader = BitReader(writer.to_bits())
    assert [net.quantized_vector(reader, scale=100) for _ in range(2)] == [
        so.Vector(1, 2, -1),
        so.Vector(0.1, 0.1, 0.1),
    ]


def test_the_newest_movement_fields():
    movement = net.RepMovement(server_frame=7, physics_handle=300, acceleration=so.Vector(1, 2, 3))
    assert net.from_bits(net.RepMovement, net.to_bits(movement, net_version=35), net_version=35) == movement


@pytest.mark.parametrize(
    ("save", "message"),
    [
        (lambda ar: ar.bits(3, 8), "does not fit in 3 bits"),
        (lambda ar: ar.bounded_int(20, 20), "a value below it"),
        (lambda ar: net.quantized_vector(ar, so.Vector(2**21, 0, 0)), "does not fit in 20 bits"),
        (lambda ar: net.rotator(ar, so.Rotator(math.nan)), "cannot be quantized"),
        (lambda ar: net.normal(ar, so.Vector(2, 0, 0)), "outside -1 to 1"),
        (lambda ar: so.serialize(ar, net.RepMovement(server_frame=1)), "no place for server_frame"),
        (lambda ar: net.guid_export(ar, net.GuidExport(3, path="A")), "exactly if it has flag 1"),
        (lambda ar: net.replay_stream(ar, [(0, Bits())]), "handles start at 1"),
    ],
)
def test_what_does_not_fit_is_refused(save, message):
    with pytest.raises(so.EncodeError, match=message):
        save(BitWriter(net_version=14))


@given(st.binary(max_size=80), st.sampled_from([11, 32, 35]))
def test_any_bits_give_a_value_or_our_error(data, version):
    for load in (
        lambda ar: so.serialize(ar, net.RepMovement()),
        lambda ar: so.serialize(ar, net.HitResult()),
        net.guid_export,
        net.replay_stream,
        net.replay_array,
        net.replay_fast_array,
    ):
        try:
            load(BitReader(data, net_version=version))
        except so.DecodeError as error:
            assert error.offset is not None  # noqa: PT017
