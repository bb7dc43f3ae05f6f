import enum
import random

import pytest

import structops as so
from structops import config, prop


class Mode(enum.Enum):
    Easy = 0
    Hard = 1


class Rates(so.Struct):
    exp: so.Float = prop(1.0, name="ExpRate")
    drop: so.Float = prop(1.0, name="DropRate")


@pytest.fixture
def classes():
    class Rules(so.Object, path="/Script/Game.Rules", config="Game"):
        gold: so.Int32 = prop(10, name="Gold", was="Coins", config=True)
        motto: str = prop("", name="Motto", config=True)
        title: so.Text = prop(name="Title", config=True)
        mode: Mode = prop(Mode.Easy, name="Mode", config=True)
        rates: Rates = prop(name="Rates", config=True)
        maps: list[str] = prop(["Town"], name="Maps", config=True)
        waves: list[so.Int32] = prop(name="Waves", config=True)
        tiers: list[Rates] = prop(name="Tiers", config=True)
        tints: list[so.Int32] = prop([1, 2, 3], name="Tints", dim=3, config=True)
        prices: dict[so.Name, so.Int32] = prop(name="Prices", config=True)
        port: so.Int32 = prop(7777, name="Port", global_config=True)
        score: so.Int32 = prop(0, name="Score")

    class Arena(Rules, path="/Script/Game.Arena"):
        pass

    return Rules, Arena


def layers(*texts):
    return config.read_config(*(f"[/Script/Game.Rules]\n{text}".encode() for text in texts))


def test_every_sort_of_field(classes):
    text = """ gold = 25 ; a comment
Motto=Say "hi", (twice) ; not a comment
Title=Hello, world
mode=Hard ; or Easy
Rates=( exprate = 2.5f )
+Maps=Cave
+Maps="Deep Mine "
Waves=(1,2)
Tiers[1]=(DropRate=3)
Tints[2]=9
Prices=(("Axe", 5))
Score=99
"""
    config.load_config(classes[0], layers(text))
    rules = classes[0]()
    assert (rules.gold, rules.mode, rules.score) == (25, Mode.Hard, 0)
    assert (rules.motto, rules.title.source) == ('Say "hi", (twice) ; not a comment', "Hello, world")
    assert (rules.rates, rules.tiers) == (Rates(exp=2.5), [Rates(), Rates(drop=3)])
    assert (rules.maps, rules.waves, rules.tints) == (["Cave", "Deep Mine "], [1, 2], [1, 2, 9])
    assert rules.prices == {"Axe": 5}


def test_text_that_starts_as_a_number_and_a_number_in_quotes(classes):
    config.load_config(classes[0], layers('Motto=1 #best\nGold="7"'))
    assert (classes[0]().motto, classes[0]().gold) == ("1 #best", 7)


def test_config_takes_part_in_the_delta(classes):
    rules = classes[0]
    config.load_config(rules, layers("Coins=25"))
    assert b"Gold" not in so.to_bytes(rules(gold=25))
    assert b"Gold" in so.to_bytes(rules(gold=10))


@pytest.mark.parametrize(
    ("texts", "maps"),
    [
        (["-Maps=Cave"], ["Town"]),
        (["!Maps=ClearArray"], []),
        (["!Maps"], []),
        (["Maps="], []),
        (["+Maps=A\n+Maps=B", "-Maps=A\n+Maps=B\n.Maps=B"], ["B", "B"]),
        (["+Maps=A", "Maps=B\nMaps=C"], ["B", "C"]),
    ],
)
def test_arrays_through_layers(classes, texts, maps):
    config.load_config(classes[0], layers(*texts))
    assert classes[0]().maps == maps


def test_structs_with_an_identity():
    found = layers("@A=Id\n+A=(Id=1,V=1)\n+A=(Id=2,V=2)\n+A=(Id=3)", "+A=(Id=1,V=9)\n-A=(Id=3)\n-A=(Id=2)")
    assert found.get_array("/script/game.rules", "a") == ["(Id=1,V=9)", "(Id=2,V=2)"]


def test_sections_of_parents_and_of_objects(classes):
    text = "Gold=1\nPort=1\nRates=(ExpRate=2)\n[/Script/Game.Arena]\nPort=2\nRates=(DropRate=3)\n[Pit Arena]\nGold=7"
    config.load_config(classes[1], layers(text))
    pit = so.new_object(classes[1], "Pit")
    assert (pit.gold, pit.port, pit.rates) == (1, 1, Rates(exp=2, drop=3))
    config.load_config(pit, layers(text), per_object=True)
    assert (pit.gold, classes[1]().gold, classes[0]().gold) == (7, 1, 10)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Rates=(ExpRate=fast)", r"Rules\.Rates\.ExpRate: line 3, column 16: expected a number"),
        ("Rates=(Other=1)", r"Rules\.Rates\.Other: line 3, column 14: Rates has no such field"),
        ("Port=1 2", r"Rules\.Port: line 3, column 8: expected the end"),
        ("Tints[3]=1", r"Rules\.Tints: line 3, column 1: there is no slot 3"),
        ("Waves[999999999]=1", r"Rules\.Waves: line 3, column 1: the index"),
        ("Port 5", 'line 3, column 5: expected "="'),
    ],
)
def test_an_error_names_its_place_and_changes_nothing(classes, tmp_path, line, message):
    (tmp_path / "Game.ini").write_text(f"[/Script/Game.Rules]\nGold=5\n{line}\n")
    with pytest.raises(so.DecodeError, match=rf"Game\.ini: {message}"):
        config.load_config(classes[0], config.read_config(tmp_path / "Game.ini"))
    assert classes[0]().gold == 10


def test_lenient_passes_over_undeclared_fields(classes):
    config.load_config(classes[0], layers("Rates=(A=(1,2),ExpRate=4)\n+Tiers=(B=1)"), lenient=True)
    assert (classes[0]().rates, classes[0]().tiers) == (Rates(exp=4), [Rates()])


def test_a_project_s_layers(classes, tmp_path):
    names = [
        "Engine/Config/BaseGame.ini",
        "My/Config/DefaultGame.ini",
        "Engine/Config/Linux/LinuxGame.ini",
        "My/Config/linux/LinuxGame.ini",
        "My/Saved/Config/Linux/Game.ini",
    ]
    for name in [*names, "My/Config/DefaultEngine.ini", "My/My.uproject"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = config.find_layers(tmp_path / "My", classes[1], platform="Linux", engine=tmp_path / "Engine")
    assert found == [tmp_path / name for name in names]
    assert config.find_layers(tmp_path / "My/My.uproject", "Game") == [tmp_path / names[1]]
    with pytest.raises(FileNotFoundError):
        config.find_layers(tmp_path / "Mine", "Game")


def test_saving_writes_only_differences(classes, tmp_path):
    target, below = tmp_path / "Saved/Config/Linux/Game.ini", layers("Gold=25\n+Maps=A")
    config.load_config(classes[0], below)
    rules = classes[0]()
    config.save_config(rules, below, target)
    assert not target.exists()
    rules.gold, rules.motto, rules.score, rules.maps, rules.tints[1] = 10, " a\nb", 5, ["A", ""], 7
    rules.rates.exp, rules.title, rules.prices = 1e-9, so.Text("Hi, all"), {"Axe": 1}
    config.save_config(rules, below, target)
    assert target.read_text().splitlines() == [
        "[/Script/Game.Rules]",
        "Gold=10",
        'Motto=" a\\nb"',
        'Title=INVTEXT("Hi, all")',
        "Rates=(ExpRate=1e-09,DropRate=1.000000)",
        "Maps=A",
        'Maps=""',
        "Tints[1]=7",
        'Prices=(("Axe", 1))',
    ]
    config.load_config(again := classes[0](score=5), config.read_config(target))
    assert so.identical(again, rules)


def test_saving_keeps_the_rest_of_the_file(classes, tmp_path):
    target = tmp_path / "DefaultGame.ini"
    text = "; Ours\r\n[/script/game.rules]\r\nGold = 5 ; five\r\nPort=1\r\nOther=1\r\n"
    text += "Rates=(Luck=2, ExpRate=3,DropRate=2)\r\n"
    target.write_bytes(text.encode("utf-16"))
    everything = config.read_config(target)
    config.load_config(classes[0], everything, lenient=True)
    rules = so.default_of(classes[0])
    rules.gold, rules.port, rules.rates.drop = 6, 7777, 4.0
    config.save_config(classes[0], everything, target)
    expected = text.replace("= 5", "= 6").replace("Port=1\r\n", "").replace("DropRate=2", "DropRate=4.000000")
    assert target.read_bytes() == expected.encode("utf-16")


@pytest.mark.parametrize(
    ("rates", "lines"),
    [
        ([2, 3, 4], ["+Tiers=(ExpRate=4.000000,DropRate=1.000000)"]),
        ([3], ["-Tiers=(ExpRate=2.f)"]),
        ([3, 2], ["!Tiers=ClearArray", "+Tiers=(ExpRate=3,Luck=1)", "+Tiers=(ExpRate=2.f)"]),
        ([2, 2], ["!Tiers=ClearArray", ".Tiers=(ExpRate=2.f)", ".Tiers=(ExpRate=2.f)"]),
        ([], ["!Tiers=ClearArray"]),
    ],
)
def test_an_array_is_saved_against_the_layers_below(classes, tmp_path, rates, lines):
    base = b"[/Script/Game.Rules]\n+Tiers=(ExpRate=2.f)\n+Tiers=(ExpRate=3,Luck=1)"
    target, tiers = tmp_path / "DefaultGame.ini", [Rates(exp=rate) for rate in rates]
    config.save_config(classes[0](tiers=tiers), config.read_config(base), target)
    assert target.read_text().splitlines()[1:] == lines
    config.load_config(classes[0], config.read_config(base, target), lenient=True)
    assert classes[0]().tiers == tiers


def test_where_each_field_is_saved(classes, tmp_path):
    pit = so.new_object(classes[1], "Pit")
    pit.port, pit.rates.exp = 1, 2.0
    below = config.read_config(b"[Pit Arena]\nRates=(Luck=9)")
    config.save_config(pit, below, tmp_path / "Game.ini", per_object=True)
    assert (tmp_path / "Game.ini").read_text() == (
        "[Pit Arena]\nRates=(Luck=9,ExpRate=2.000000,DropRate=1.000000)\n\n[/Script/Game.Rules]\nPort=1\n"
    )


class Trace(so.Struct):
    Channel: so.Opaque
    Range: so.Int32 = 0


class Tracer(so.Object, path="/Script/Game.Tracer", config="Game"):
    Channel: so.Opaque = prop(config=True)
    One: Trace = prop(config=True)
    Many: list[Trace] = prop(config=True)
    Maps: list[str] = prop(config=True)
    Tags: set[so.Name] = prop(config=True)
    Prices: dict[str, so.Int32] = prop(config=True)


def opened(tmp_path, text, below=""):
    """An object that is loaded from the text, and a function that saves it there and gives the new text."""
    heading, target, tracer = "[/Script/Game.Tracer]\n", tmp_path / "DefaultGame.ini", Tracer()
    target.write_text(heading + text)
    sources = (heading + below).encode(), target
    config.load_config(tracer, config.read_config(*sources))

    def save():
        config.save_config(tracer, config.read_config(*sources), target)
        config.load_config(again := Tracer(), config.read_config(*sources))
        assert so.identical(again, tracer)
        return target.read_text().removeprefix(heading)

    return tracer, save


def test_opaque_fields_are_reported_and_their_text_is_kept(tmp_path, recwarn):
    text = "Channel=ECC_Pawn\nOne=(Channel=A,Range=1)\n"
    text += "+Many=(Channel=B,Range=2)\n+Many=(Channel=C,Range=2)\n+Many=(Channel=D,Range=3)\n"
    tracer, save = opened(tmp_path, text)
    assert "DefaultGame.ini: line 2, column 1: Channel is passed over" in str(recwarn[0].message)
    tracer.One.Range, tracer.Many[2].Range = 7, 9
    assert save() == text.replace("=1", "=7").replace("=3", "=9")


def test_sets_and_maps_gather_their_lines(tmp_path):
    text = '+Prices=(("b", 2)) ; two\n+Prices=("c",3)\n+Tags=(A,B)\n+Tags=C, D\n'
    tracer, save = opened(tmp_path, text, '+Prices=(("a",1))')
    assert (tracer.Prices, list(tracer.Tags)) == ({"a": 1, "b": 2, "c": 3}, ["A", "B", "C, D"])
    tracer.Prices["d"] = 4
    assert save() == text.replace("3)\n", '3)\n+Prices=(("d", 4))\n')
    del tracer.Prices["a"]
    assert save().startswith('Prices=(("b", 2),("c", 3),("d", 4)) ; two\n+Tags')
    assert not opened(tmp_path, "!Tags=ClearArray", "+Tags=A")[0].Tags


COMMENTED = "-Maps=Stock\n; one\n+Maps=a\n; two\n+Maps = b\n; three\n+Maps=c\n"


@pytest.mark.parametrize(
    ("maps", "old", "new"),
    [("zbc", "=a", "=z"), ("azc", "= b", "= z"), ("ac", "+Maps = b\n", ""), ("abzc", "b\n", "b\n+Maps=z\n")],
)
@pytest.mark.parametrize("text", [COMMENTED, COMMENTED.replace("-Maps=Stock", "!Maps=Clear")], ids=["minus", "clear"])
def test_an_array_keeps_its_lines_among_their_comments(tmp_path, text, maps, old, new):
    tracer, save = opened(tmp_path, text)
    tracer.Maps = list(maps)
    assert save() == text.replace(old, new)


def test_any_array_is_saved_over_any_lines(tmp_path):
    choose = random.Random(7)
    for _ in range(150):
        text, below = (
            "".join(f"{choose.choice(['', *'++.-!'])}Maps={choose.choice('abcd')}\n" for _ in range(count))
            for count in (choose.randrange(6), choose.randrange(4))
        )
        tracer, save = opened(tmp_path, text, below)
        tracer.Maps = choose.choices("abcde", k=choose.randrange(5))
        assert save() == save()


def test_a_class_s_specifiers(tmp_path):
    class Bot(so.Object, path="/Script/Game.Bot", specifiers=["perObjectConfig", "ConfigDoNotCheckDefaults"]):
        Skill: so.Int32 = prop(1, config=True)
        Team: so.Int32 = prop(2, config=True)

    class Sniper(Bot, path="/Script/Game.Sniper"):
        pass

    below, bot = config.read_config(b"[Ann Sniper]\nSkill=5"), so.new_object(Sniper, "Ann")
    config.load_config(bot, below)
    config.save_config(bot, below, tmp_path / "Game.ini")
    assert (tmp_path / "Game.ini").read_text() == "[Ann Sniper]\nSkill=5\nTeam=2\n"


def test_saving_in_the_stated_encoding(classes, tmp_path):
    below = config.read_config(b"", encoding="cp932")
    config.save_config(classes[0](motto="日本"), below, tmp_path / "Game.ini")
    assert (tmp_path / "Game.ini").read_bytes() == b"[/Script/Game.Rules]\nMotto=\x93\xfa\x96{\n"


@pytest.mark.parametrize("line", ["Motto=1 #1 server", "ServerName=1 ; the best", "Password=true // x"])
def test_text_that_starts_as_a_number_is_the_same_with_no_class(line):
    key, _, text = line.partition("=")
    ini = config.read_ini(f"[S]\n{line}\n".encode())
    assert ini.get_at(f"S.{key}") == config.read_config(ini.to_bytes()).get("S", key) == text
    ini.set_at(f"S.{key}", 2)
    assert str(ini) == f"[S]\n{key}=2\n"


@pytest.mark.parametrize(("old", "motto", "new"), [("1 #a", "1", "1"), ("1 #a", "2", "2"), ('"a" ; b', "2", '"2" ; b')])
def test_a_saved_string_takes_in_no_comment(classes, tmp_path, old, motto, new):
    (target := tmp_path / "Game.ini").write_text(f"[/Script/Game.Rules]\nMotto={old}\n")
    config.save_config(classes[0](motto=motto), config.read_config(), target)
    assert target.read_text() == f"[/Script/Game.Rules]\nMotto={new}\n"
