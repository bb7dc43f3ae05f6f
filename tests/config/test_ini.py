import json
import shlex

import pytest
from hypothesis import given, strategies as st

import structops as so
from structops import config
from structops.documents.text_json import ini_from_json, text_to_json
from tests.verbs import INI, TEXT, as_other_tools_write, changes, get, run

RULES = '["/Script/Game.Rules"]'
RATES = 'Rates=(ExpRate=1.000000,Difficulty=Normal,Greeting="Hello, \\"you\\"",Platforms=(Steam,Xbox),Banned=)'


def edited(arguments, data=INI, status=0):
    words = [word if word.startswith("--") else word.replace("@", RULES) for word in arguments]
    return run(f"set - {shlex.join(words)}", data, status)


def test_values():
    assert get(INI, RULES) == {
        "ServerName": "Åsa's realm (EU)",
        "MaxPlayers": 32,
        "bHardcore": False,
        "Rates": {
            "ExpRate": 1.0,
            "Difficulty": "Normal",
            "Greeting": 'Hello, "you"',
            "Platforms": ["Steam", "Xbox"],
            "Banned": "",
        },
        "Title": 'NSLOCTEXT("Game", "Title", "The Realm")',
        "Gravity": -9.8,
        "LevelCaps": {"0": 10, "2": 30},
        "-Maps": ["Tutorial"],
        "Maps": ["Town", "Old Mine"],
        "!Waves": "ClearArray",
        "Waves": [
            {"Enemy": "Class'\"/Game/Wolf.Wolf_C\"'", "Count": 3},
            {"Enemy": "Class'\"/Game/Bear.Bear_C\"'", "Count": 1},
        ],
    }
    assert get(INI, "scalabilitygroups.SG.shadowquality") == get(INI, 'ScalabilityGroups["sg.ShadowQuality"]') == 3


@pytest.mark.parametrize(
    ("lines", "value"),
    [
        ("A=007", "007"),
        ("A=12345678901234567890123456789012", "12345678901234567890123456789012"),
        ("A=18446744073709551615", 2**64 - 1),
        ("A=1e999", "1e999"),
        ('A="5" ; five', "5"),
        ("A=(EU) Server", "(EU) Server"),
        ("A=http://host ; x", "http://host ; x"),
        ("A=( B = 1 , C=( ) , ) ; c", {"B": 1, "C": []}),
        ("A=(B[0]=1,B[1]=2,C=1,C=2)", {"B": {"0": 1, "1": 2}, "C": [1, 2]}),
        ('A=(("a", 1),("b", 2))', [["a", 1], ["b", 2]]),
        ("A=(B=((1,2)(3,4)))", {"B": ["(1,2)(3,4)"]}),
        ("A=(B=1,\\\\\n  C=2)", {"B": 1, "C": 2}),
        ("A={(\n B=1,\n C=2\n)}", {"B": 1, "C": 2}),
        ("A=1\nA=2", [1, 2]),
        ("+A=1\n+A=1\n.A=1\n+A=2\n-A=2", [1, 1]),
        ("+A=1\n!A\n[Other]\n[s]\n+a=2", [2]),
    ],
)
def test_what_a_value_means(lines, value):
    data = f"[S]\n{lines}\n".encode()
    assert get(data, "S.A") == value
    assert run("verify -", data).stdout == "stdin: identical; opaque: 0 bytes\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["@.MaxPlayers=8"], ["<MaxPlayers=32", ">MaxPlayers=8"]),
        (["@.bHardcore=true"], ["<bHardcore=False", ">bHardcore=True"]),
        (["@.ServerName=1.10"], ["<ServerName=Åsa's realm (EU)", ">ServerName=1.10"]),
        (["@.ServerName=a\nb=c "], ["<ServerName=Åsa's realm (EU)", '>ServerName="a\\nb=c "']),
        (['@.MaxPlayers={"$text": "Many"}'], ["<MaxPlayers=32", ">MaxPlayers=Many"]),
        (
            ["@.Gravity=-2"],
            ["<Gravity = -9.8f ; metres a second, squared", ">Gravity = -2.0f ; metres a second, squared"],
        ),
        (
            ["@.Title=Home"],
            ['<Title=NSLOCTEXT("Game", "Title", "The Realm")', '>Title=NSLOCTEXT("Game", "Title", "Home")'],
        ),
        (["@.Maps[1]=Town"], ["<+Maps=Old Mine", ">.Maps=Town"]),
        (['@.Maps=["Old Mine"]'], ["<+Maps=Town"]),
        (["@.Maps=[]"], ["<+Maps=Town", "<+Maps=Old Mine"]),
        (["--add", "@.Maps[0]=Keep"], [">+Maps=Keep"]),
        (["--add", '@["-Maps"]=Cave'], [">-Maps=Cave"]),
        (["--add", '@.Waves[-1]={"Count": 9}'], [">+Waves=(Count=9)"]),
        (["--add", "@.LevelCaps[1]=20"], [">LevelCaps[1]=20"]),
        (["--add", "@.MaxPlayers:Line=4"], [">MaxPlayers=4"]),
        (["--add", "@.Speed:Float=4"], [">Speed=4.000000"]),
        (["--add", "@.Mods=[1,2]"], [">+Mods=1", ">+Mods=2"]),
        (["--add", "@.Tint=(R=1,G=0)"], [">Tint=(R=1,G=0)"]),
        (["--add", 'New={"A": {"B": "c", "D": [0.5]}}'], [">", ">[New]", '>A=(B="c",D=(0.500000))']),
        (["--add", "ScalabilityGroups.sg.Foliage=1"], [">sg.Foliage=1"]),
        (["--remove", "@.Maps[0]", "--remove", "@.Maps[1]"], ["<+Maps=Town", "<+Maps=Old Mine"]),
        (["--remove", "@.LevelCaps[2]"], ["<LevelCaps[2]=30"]),
        (["--remove", "ScalabilityGroups"], ["<[ScalabilityGroups]", "<sg.ShadowQuality=3"]),
    ],
)
def test_an_edit_changes_only_its_own_lines(arguments, expected):
    assert changes(INI, edited(arguments).stdout_bytes) == expected


@pytest.mark.parametrize(
    ("arguments", "old", "new"),
    [
        (["@.rates.exprate=2"], "1.000000", "2.000000"),
        (["@.Rates.ExpRate=1e-9"], "1.000000", "0.000000001"),
        (["@.Rates.Difficulty=Hard"], "Normal", "Hard"),
        (["@.Rates.Difficulty=a,b)"], "Normal", '"a,b)"'),
        (["@.Rates.Greeting=5"], '"Hello, \\"you\\""', '"5"'),
        (['@.Rates.Platforms=["PS5","Xbox","Mac"]'], "Steam,Xbox", "PS5,Xbox,Mac"),
        (["--add", "@.Rates.Banned[-1]=Bob"], "Banned=", 'Banned=("Bob")'),
        (["--add", "@.Rates.Mode:Enum=Fast"], "Banned=", "Banned=,Mode=Fast"),
        (["--remove", "@.Rates.ExpRate"], "ExpRate=1.000000,", ""),
    ],
)
def test_an_edit_inside_a_struct(arguments, old, new):
    assert changes(INI, edited(arguments).stdout_bytes) == [f"<{RATES}", f">{RATES.replace(old, new)}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["@.Rates.ExpRate=fast"], 'Rates.ExpRate: needs a number, got the text "fast"'),
        (["@.Rates.ExpRate=1e999"], "needs a finite number"),
        (["--add", "@.New:Bool=2"], "needs true or false"),
        (["@.Rates=5"], "needs an object"),
        (["@.Rates=(A=1"], 'expected "," or ")"'),
        (["@.Maps=Town"], "[0] is its first value"),
        (["@.MaxPlayer=1"], 'did you mean "MaxPlayers"'),
        (["--add", "@.MaxPlayers=1"], "it is there already"),
        (["--add", '@.Waves[0]={"Count": "x"}'], "needs a number"),
        (["--add", '@["a=b"]=1'], "cannot be a key"),
        (["--add", '["a]\\n[b"]={}'], "cannot be a section's name"),
    ],
)
def test_a_wrong_edit_is_refused(arguments, message):
    result = edited(arguments, status=1)
    assert message in result.stderr
    assert not result.stdout


def test_values_that_repeat_or_are_taken_away():
    assert get(edited(["--add", "S.A[-1]=2"], b"[S]\n+A=1\n-A=2\n").stdout_bytes, "S.A") == [1, 2]
    assert edited(["--remove", "S.A[0]"], b"[S]\n+A=1\n+A=2\n+A=1\n").stdout == "[S]\n+A=2\n"
    assert edited(["--remove", "S.A[0]", "--remove", "S.A[1]"], b"[S]\nA=1\nA=2\nB=3").stdout == "[S]\nB=3"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encoding_and_line_ends_are_kept(encoding, newline):
    text = INI.decode().replace("\n", newline).rstrip()
    result = edited(["@.ServerName=Zoë €", "--add", "ScalabilityGroups.New=1"], text.encode(encoding))
    assert result.stdout_bytes == (text.replace("Åsa's realm (EU)", "Zoë €") + f"{newline}New=1").encode(encoding)
    assert (
        run("from-json - -o -", run("to-json -", result.stdout_bytes).stdout_bytes).stdout_bytes == result.stdout_bytes
    )


def test_a_character_that_the_encoding_lacks():
    assert "windows-1252, has no" in edited(["@.ServerName=卡"], INI.decode().encode("cp1252"), status=1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Gold 500", 'line 3, column 5: expected "="'),
        ("=5", "line 3, column 1: expected a key"),
        ("[Other", 'line 3, column 7: expected "]"'),
        ("Gold=(A=1", 'line 3, column 10: expected "," or ")"'),
        ('Gold=(A="x,B=2)', "line 3, column 9: this quote is never closed"),
        ("Gold=(A=1,\\\\\n B)", 'line 4, column 2: expected a name and "="'),
        ("Gold=(A=1))", "line 3, column 11: expected the end of the line"),
        ("Gold=" + "(A=" * 5000, "line 3, column 198: the value is nested too deeply"),
    ],
    ids=range(8),
)
def test_a_malformed_line_is_reported_and_kept(line, message):
    data = f"[S]\nA=1\n{line}\n".encode()
    assert (
        f"identical; opaque: {len(line):,} bytes in 1 place\n  not sound: {message}" in run("verify -", data, 1).stdout
    )
    assert message in run("show -", data).stderr
    assert message in run(f"get - {'Z' if line[0] == '[' else 'S.Gold'}", data, 1).stderr
    assert edited(["S.A=2"], data).stdout_bytes == data.replace(b"A=1\n", b"A=2\n", 1)


@pytest.mark.parametrize(
    ("data", "found"),
    [
        (b"", "an empty file"),
        (b"Dear all,\nx=1 is wrong.\n", "plain text"),
        (b"[1, 2]", "plain text"),
        (b'["a=b"]', "plain text"),
        (b"[2025.01.09-14.23.38:123][  0]LogInit: a=b\n", "plain text"),
        (b"Begin here and read on.\n", "plain text"),
        (b'{"a": 1}', "JSON text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "a Git LFS pointer"),
    ],
)
def test_other_files_are_still_named(data, found):
    assert f"not an Unreal save game: expected GVAS, found {found}" in run("info -", data, 1).stderr


def test_info():
    facts = json.loads(run("info - --json", INI).stdout)
    assert (facts["kind"], facts["encoding"], facts["sections"], facts["keys"]) == ("ini", "utf-8", 2, 12)


@pytest.mark.parametrize("name", ["DefaultGame.ini", "lamp.t3d"])
def test_golden_json(name):
    data, stored = (TEXT / name).read_bytes(), (TEXT / "json-v1" / f"{name}.json").read_bytes()
    assert run("to-json -", data).stdout_bytes == stored
    assert run("from-json - -o -", as_other_tools_write(stored)).stdout_bytes == data


def test_editing_the_json():
    document = json.loads(run("to-json -", INI).stdout)
    lines = document["sections"][0]["lines"]
    lines[3]["Rates"]["ExpRate"] = 3
    lines[1:3] = ["; New", {"+Mods": {"Id": 7}}]
    assert changes(INI, run("from-json - -o -", json.dumps(document)).stdout_bytes) == [
        *("<MaxPlayers=32", "<bHardcore=False", f"<{RATES}"),
        *(">; New", ">+Mods=(Id=7)", f">{RATES.replace('1.0', '3.0')}"),
    ]
    lines[3]["Rates"]["ExpRate"] = "fast"
    result = run("from-json - -o -", json.dumps(document), 1)
    assert "sections[0].lines[3].Rates.ExpRate: needs a number" in result.stderr


def test_in_python(tmp_path):
    ini = config.read_ini(INI)
    with pytest.raises(so.EncodeError):
        ini.set_at(f"{RULES}.Rates", {"Difficulty": "Hard", "ExpRate": "fast"})
    assert ini.to_bytes() == INI
    new = config.IniFile()
    new.add_at("S", {"Big": 2**60, "Rates": ini.get_at(f"{RULES}.Rates.Platforms")})
    new.write(tmp_path / "new.ini")
    assert (tmp_path / "new.ini").read_bytes() == b"[S]\nBig=1152921504606846976\n+Rates=Steam\n+Rates=Xbox\n"


PIECES = [
    *"()=,\"'[] \t\n\r;+-.!{}\\$",
    "A",
    "a",
    "1",
    "0.50",
    "-0.0",
    "1.f",
    "true",
    "\\\\\n",
    "[S]\n",
    "A=",
    "(B=",
    "[0]",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_text_comes_back(text):
    ini = config.read_ini(text.encode())
    assert ini.to_bytes() == text.encode()
    assert ini_from_json(as_other_tools_write(text_to_json(ini))).to_bytes() == text.encode()


@given(st.lists(st.sampled_from(PIECES), max_size=8).map(lambda pieces: "x" + "".join(pieces)))
def test_any_string_stays_in_its_place(text):
    ini = config.read_ini(b'[S]\nA=a\nB=(C=c,D="d",E=1)\nF=1\n')
    for path in ("S.A", "S.B.C", "S.B.D"):
        ini.set_at(path, text)
    assert config.read_ini(ini.to_bytes()).get_at("S") == {"A": text, "B": {"C": text, "D": text, "E": 1}, "F": 1}


@pytest.mark.parametrize("start", ["C:\\\\Games\\\\", "(EU\\\\", '"C:\\\\', "{"])
@pytest.mark.parametrize("following", ["Max=5}", "+Maps=A", "!Maps", "[Other]", "; a=b"])
def test_a_value_never_swallows_a_line_of_its_own(start, following):
    data = f"[S]\nDir={start}\n{following}\n".encode()
    assert get(data, "S.Dir") == start
    assert edited(["S.Dir=D:/x"], data).stdout == f"[S]\nDir=D:/x\n{following}\n"


def test_values_that_are_continued():
    data = b'[S]\nDir=C:\\\\\nA=(B=1,\\\\\n C=2)\nQ="a\\\\\n b=c"\nT=one \\\\\n two\nN=1\n'
    assert get(data, "S") == {"Dir": "C:\\\\", "A": {"B": 1, "C": 2}, "Q": "ab=c", "T": "one two", "N": 1}


@pytest.mark.parametrize(
    ("line", "given", "written"),
    [
        ("ProjectVersion=1.10", "1.2", "1.2"),
        ("ProjectVersion=1.9", "1.10", "1.10"),
        ("Rate=1.50", "1.2", "1.2"),
        ("Rate=1.5", "2.0", "2.0"),
        ("Rate=1.5", '"1.10"', "1.10"),
        ("Rate=1.500000", "1.2", "1.200000"),
        ("Password=1234", "abc", "abc"),
        ("Password=1234", "0042", "0042"),
        ("Password=1234", "true", "true"),
        ("Password=1234", "", ""),
        ("Password=True", "12", "12"),
    ],
)
def test_a_whole_line_takes_what_it_is_given(line, given, written):
    key = line.partition("=")[0]
    assert edited([f"S.{key}={given}"], f"[S]\n{line}\n".encode()).stdout == f"[S]\n{key}={written}\n"


def test_a_version_is_text():
    data = b"[S]\nProjectVersion = 1.10\n"
    assert get(data, "S.ProjectVersion") == "1.10"
    assert run("from-json - -o -", run("to-json -", data).stdout.replace("1.10", "1.2")).stdout.endswith(" = 1.2\n")


def test_a_stated_encoding():
    # Windows has another code for this character than Python has.
    data = '[S]\nA=(Name="表",N=1)\nB='.encode("cp932") + b"\xfb\xfc\n"
    ini = config.read_ini(data, encoding="cp932")
    assert ini.get_at("S") == {"A": {"Name": "表", "N": 1}, "B": "髙"}
    ini.set_at("S.A.Name", "日本")
    assert ini.to_bytes() == data.replace(b"\x95\\", b"\x93\xfa\x96{")
    assert config.read_config(data, "[S]\nC=é".encode("utf-16"), encoding="cp932").get("S", "C") == "é"
    with pytest.raises(so.DecodeError, match="the text is not utf-8"):
        config.read_ini(data, encoding="utf-8")
    with pytest.raises(so.SchemaError, match="unknown encoding"):
        config.read_ini(b"", encoding="hex")


@pytest.mark.parametrize(
    ("text", "encoding"), [("日本語", "cp932"), ("中文", "gb18030"), ("Мир", "windows-1251"), ("장검", "cp949")]
)
def test_a_code_page_is_guessed_and_named(text, encoding):
    data = f"[S]\nName={text}\nN=1\n".encode(encoding)
    assert run("get - S.Name", data).stdout == f'"{text}"\n'
    result = edited(["S.N=2", "--add", f"S.New={text}"], data)
    assert result.stdout_bytes == f"[S]\nName={text}\nN=2\nNew={text}\n".encode(encoding)
    assert f"was read as {encoding}; if that is wrong, name its encoding with --encoding" in result.stderr


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf[S]\nName=\xc5sa\nN=1\n",
        "[S]\nA=é è ü\n".encode() + b"Name=\xe9\nN=1\n",
        "[S]\nA=これは日本語の文章です\nB=".encode("cp932") + b"\xfb\xfc\nN=1\n",
    ],
    ids=["legacy after a mark", "mixed", "two codes for a character"],
)
def test_bytes_that_the_encoding_would_not_give_are_kept(data):
    result = edited(["S.N=2"], data)
    assert result.stdout_bytes == data.replace(b"N=1", b"N=2")
    assert "--encoding" in result.stderr
    assert run("from-json - -o -", run("to-json -", data).stdout_bytes).stdout_bytes == data


def test_json_of_a_code_page_that_was_not_known_still_opens():
    old = '{"format": "structops-ini", "version": 1, "encoding": "latin-1", "lines": ["; \\u0081\\u00e9"]}'
    assert run("from-json - -o -", old.encode()).stdout_bytes == b"; \x81\xe9\n"
