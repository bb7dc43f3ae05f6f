import re

import pytest

import structops as so
from structops import config
from structops.redirects import FullName
from tests.corpus import ROOT, needs_corpus

INI = """;METADATA=(Diff=true)
[Other]
+StructRedirects=(OldName="Ignored",NewName="No")
[CoreRedirects]
# A comment
+StructRedirects = (OldName="/Script/Game.Föo",NewName="/Script/Game.Bar")
+StructRedirects=(OldName="Gone",NewName="Wrong")
-StructRedirects=(OldName="Gone",NewName="Wrong")
+ClassRedirects=(OldName="Removed",Removed=True)
+FunctionRedirects=(OldName="A.F",NewName="A.G")
+PackageRedirects=(OldName="/Game/Old",\\\\
    NewName="/Game/New",MatchSubstring=true)
+EnumRedirects=(OldName="EA",NewName="EB",ValueChanges=(("EA::X","EB::Y"), ("P", "Q")))
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_redirects_from_an_ini_file(encoding, newline):
    redirects = so.read_redirects(INI.replace("\n", newline).encode(encoding), encoding=encoding)
    assert [redirects.resolve("struct", FullName(name=name)).name for name in ("Föo", "Gone", "Ignored")] == [
        "Bar",
        "Gone",
        "Ignored",
    ]
    assert redirects.object_path("/Game/Old/A.A:Sub") == "/Game/New/A.A:Sub"
    assert [redirects.entry(FullName(name="EB"), entry) for entry in "XPZ"] == ["Y", "Q", "Z"]


def test_each_operator_and_later_files():
    base = b'[S]\nA=1\nA=2\nB=1\n+C=1\n+C=1\n.C=1\nD=1\nE="\\"q\\""\nnonsense\n'
    later = b"[s]\nB=2\n!D=x\n-A=9\n"
    layers = config.read_config(base, later, lenient=True)
    assert {key: layers.get_array("S", key) for key in "abcde"} == {
        "a": ["1", "2"],
        "b": ["2"],
        "c": ["1", "1"],
        "d": [],
        "e": ['"q"'],
    }


def test_a_bad_redirect_names_its_file_and_line(tmp_path):
    (tmp_path / "Engine.ini").write_text('[CoreRedirects]\n\n+ClassRedirects=(OldName="A"\n')
    with pytest.raises(so.DecodeError, match=r"Engine\.ini: line 3, column 29: expected"):
        so.read_redirects(tmp_path / "Engine.ini")


@needs_corpus
def test_every_redirect_in_the_corpus_is_read():
    total = 0
    for path in (ROOT.parent / "text" / "files").rglob("*.ini"):
        text = path.read_bytes().decode("utf-8", "replace")
        lines = set(re.findall(r"^\+?(?:Class|Struct|Enum|Property|Package)Redirects *= *(.*\))", text, re.MULTILINE))
        assert len(so.read_redirects(path)) == len(lines), path
        total += len(lines)
    assert total > 100
