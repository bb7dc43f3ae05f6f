import re

import pytest

import structops as so
from structops import config
from tests.corpus import ROOT, needs_corpus
from tests.verbs import as_other_tools_write, get, run

FILES = ROOT.parent / "text" / "files"
pytestmark = needs_corpus


@pytest.mark.parametrize(("suffix", "count"), [("ini", 43), ("t3d", 34)])
def test_every_file_comes_back_through_json(suffix, count):
    paths = sorted(FILES.glob(f"*/*.{suffix}"))
    assert len(paths) == count
    for path in paths:
        data = path.read_bytes()
        text = run("to-json -", data).stdout
        assert run("from-json - -o -", as_other_tools_write(text)).stdout_bytes == data, path
        assert not (config.read_ini if suffix == "ini" else config.read_t3d)(data).problems, path
        # Each number that a struct has, by a pattern that knows nothing of the parser, is a number in the JSON.
        source = re.sub(r'"(?:[^"\\\n]|\\.)*"', "", data.decode("utf-16" if data[0] == 0xFF else "utf-8"))
        source = re.sub(r"(?m)^\s*[;#].*", "", source)
        stated = {(name, float(number)) for name, number in re.findall(r"[(,](\w+)=(-?\d+\.\d+)[,)]", source)}
        parsed = {(name, float(number)) for name, number in re.findall(r'"(\w+)": (-?\d[\d.e+-]*)', text)}
        assert stated <= parsed, path


def test_setting_palworld_s_exp_rate_changes_only_that_number():
    [path] = FILES.glob("*/PalWorldSettings.ini")
    data, place = path.read_bytes(), '["/Script/Pal.PalGameWorldSettings"].OptionSettings.ExpRate'
    assert (get(data, place), data.count(b",ExpRate=1.000000")) == (1.0, 1)
    assert run(f"set - '{place}=2.5'", data).stdout_bytes == data.replace(b",ExpRate=1.000000", b",ExpRate=2.500000")


def test_pasting_real_text():
    class Pin(so.Object, path="/Script/Engine.EdGraphPin"):
        PinName: str = ""

    class Node(so.Object, path="/Script/BlueprintGraph.K2Node_MacroInstance"):
        NodePosY: so.Int32 = 0
        Pins: list[Pin | None] = []

    [path] = FILES.glob("*/nodeFlipFlopLegacy.t3d")
    [node] = config.paste_objects(path.read_text(encoding="utf-8"), lenient=True)
    assert (type(node), node.NodePosY) == (Node, -960)
    assert [pin.PinName for pin in node.Pins] == ["", "A", "B", "IsA"]
