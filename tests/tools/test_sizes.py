import json

import pytest
from click.testing import CliRunner

import structops as so
from structops.cli import main
from structops.cli.tree import draw_sizes
from structops.tools.sizes import sizes
from tests.gvas import UE56, UE427, fstr, i32, tagged
from tests.samples import CORPORA, SAMPLES, hero


def check_sums(size):
    assert size.size >= 0
    assert [part.size for part in size.parts] == sorted((part.size for part in size.parts), reverse=True)
    assert not size.parts or sum(part.size for part in size.parts) == size.size
    for part in size.parts:
        check_sums(part)


def by_name(size):
    return {part.name: part.size for part in size.parts}


@pytest.mark.parametrize("ue", [UE427, UE56], ids=str)
def test_each_part_has_the_bytes_that_it_was_built_from(ue):
    inner = ue.int("Inside", 1)
    raw = ue.array("Raw", "ByteProperty", *(bytes([byte]) for byte in tagged(inner) + b"tail"))
    times = ue.map("Times", "StrProperty", "IntProperty", fstr("a") + i32(1), fstr("longer") + i32(2))
    save = so.read_save(ue.save(raw, times))
    own = {"(header)": len(ue.header() + ue.control), "(end mark)": 9, "(trailer)": 4}
    assert by_name(sizes(save)) == {"Raw": len(raw), "Times": len(times), **own}
    assert by_name(sizes(save, "Times")) == {'["longer"]': 15, '["a"]': 10, "(own tag, counts and marks)": 8}
    assert by_name(sizes(save, "Raw")) == {"Inside": len(inner), "$tail": 4, "(own tag, counts and marks)": 13}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_saves_parts_add_up(name):
    save = so.read_save(SAMPLES[name]())
    check_sums(whole := sizes(save, depth=9))
    assert whole.size == len(save.payload())


@pytest.mark.parametrize("name", ["Content/BP_Chest", "Content/DT_Items", "Cooked/DT_Items"])
def test_a_packages_parts_add_up(name):
    package = so.read_package(
        CORPORA / f"{name}.uasset", usmap=CORPORA / "Cooked" / "Game.usmap", engine="5.6" if "Cooked" in name else None
    )
    check_sums(whole := sizes(package, depth=9))
    assert whole.size == sum(path.stat().st_size for path in CORPORA.glob(f"{name}.u*"))
    assert any(export.parts for export in whole.parts)


def test_bars_are_only_for_a_terminal():
    piped = CliRunner().invoke(main, ["show", "--sizes", "-"], input=hero()).stdout
    assert (piped.splitlines()[0], "#" in piped.replace("[#", "")) == ("1060  100.0%  stdin", False)
    assert next(draw_sizes(sizes(so.read_save(hero())), "x", None, bars=True)) == f"1,060  100.0%  {'#' * 20}  x"
    data = json.loads(CliRunner().invoke(main, ["show", "--sizes", "--json", "-"], input=hero()).stdout)
    assert (data["bytes"], data["parts"][0]["path"]) == (len(hero()), "Player")


@pytest.mark.parametrize(("encoding", "mark", "width"), [("utf-8", 0, 1), ("utf-16", 2, 2)])
def test_a_text_file_is_measured_by_its_lines(tmp_path, encoding, mark, width):
    (path := tmp_path / "a.ini").write_bytes(
        "; hi\r\n[A]\r\nK=(X=1,Y=22)\r\n+L=1\r\n+L=2\r\n[B]\r\nM=3".encode(encoding)
    )
    whole = so.sizes(path)
    assert (whole.size, [part.size for part in whole.parts]) == (
        45 * width + mark,
        [31 * width, 8 * width, 6 * width + mark],
    )
    assert {part.name: part.size // width for part in whole.parts[0].parts} == {"K": 14, "L": 12, "(other text)": 5}
