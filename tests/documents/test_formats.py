"""A format is one row in a table and one class, and every tool then works on it."""

import json
import subprocess
import sys

import pytest

import structops as so
from archives.io.files import write_target
from structops.core.path_access import PathAccess, root_node
from structops.documents import opening
from structops.documents.base import Area, Document, InfoLine, OpenOptions, Overhead, VerifyResult
from structops.documents.opening import Format, open_document
from tests.gvas import UE427, counted, fstr, guid, i32
from tests.tools.comparing import HOST, run

MAGIC = b"CRATE"


class Crate(PathAccess):
    """A made-up format: a mark, a label of eight bytes, and then properties."""

    def __init__(self, data):
        self.label, self.values = data[5:13], so.read_save(data[13:])

    def to_bytes(self):
        return MAGIC + self.label + self.values.to_bytes()

    def _node(self):
        return root_node(self.values)


class CrateDocument(Document):
    file_types = (Crate,)

    @classmethod
    def open(cls, source, options):
        return cls(Crate(source.data))

    @classmethod
    def from_json(cls, data, format_name):
        return cls(Crate(bytes.fromhex(json.loads(data)["hex"])))

    def to_json(self):
        return json.dumps({"format": "crate", "hex": self.content().hex()})

    def info(self):
        return [InfoLine("Kind", "crate", {"kind": "crate"})]

    def problems(self):
        return []

    def verify(self):
        return VerifyResult(None, [])

    def content(self):
        return self.file.to_bytes()

    def write(self, target, *, backup):
        return list(filter(None, [write_target(target, self.content(), backup=backup)]))

    def areas(self, kind, value):
        label = Area("label", self.file.label, lambda data: setattr(self.file, "label", data))
        return [label] if value is self.file.values else []

    def size_of(self, node):
        return None if node.steps else len(self.content())

    def overhead(self, node):
        return Overhead() if node.steps else Overhead("marks", {"label": 8})


def crate(label=b"fragile!", count=3):
    return MAGIC + label + UE427.int("Count", count) + fstr("None")


@pytest.fixture
def crates(tmp_path, monkeypatch):
    row = Format(lambda data, name: data.startswith(MAGIC), ("crate",), f"{__name__}:CrateDocument")
    monkeypatch.setattr(opening, "FORMATS", [*opening.FORMATS, row])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_bytes(crate())
    (tmp_path / "new").write_bytes(crate(b"this way", 4))
    return tmp_path / "old", tmp_path / "new"


def test_a_new_format_can_be_searched_compared_and_measured(crates):
    old, new = crates
    assert [match.path for match in so.find(old, value=3)] == ["Count"]
    assert [(match.area, match.offsets) for match in so.find(old, value="agile")] == [("label", (2,))]
    assert [change[1:5] for change in so.diff(old, new)] == [
        ("Count", 3, 4, ""),
        ("", b"fragile!", b"this way", "label"),
    ]
    assert {part.name: part.size for part in so.sizes(old).parts} == {"Count": 39, "(label)": 8, "(marks)": 14}


def test_a_new_format_can_be_edited_on_disk_and_in_memory(crates):
    old, new = crates
    changes, in_memory = so.diff(old, new), Crate(crate())
    so.patch(old, changes)
    so.patch(in_memory, changes)
    assert old.read_bytes() == in_memory.to_bytes() == new.read_bytes()
    so.replace(old, "this", "that", partial=True, in_bytes="**")
    with so.edit(old) as values:
        values["Count"] = 5
    assert old.read_bytes() == crate(b"that way", 5)


def test_a_new_format_gets_the_verbs(crates):
    assert json.loads(run("info --json old").stdout)["kind"] == "crate"
    run("set old Count=7")
    assert run("get old Count").stdout == "7\n"
    assert run("from-json - -o -", stdin=run("to-json old").stdout).stdout_bytes == crate(count=7)


def test_opening_a_save_imports_no_other_format():
    code = (
        "import sys; from structops.documents.opening import *;"
        "open_document(sys.stdin.buffer, OpenOptions());"
        "print([name for name in ('packages', 'config', 't3d') if f'structops.{name}' in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], input=crate()[13:]).strip() == b"[]"


def test_a_resolver_supplies_a_games_hints_and_the_users_go_first():
    data = UE427.prop("Ids", ("SetProperty", "StructProperty"), i32(0) + counted(guid(HOST))) + fstr("None")

    def element(**options):
        return next(iter(open_document(data, OpenOptions(**options)).file["Ids"]))

    def resolver(save_class):
        return "a test", {"Ids[*]": "LinearColor", "Absent": "Guid"}

    assert element() == element(game_hints=resolver, hints={"Ids[*]": "Guid"}) == so.Guid(HOST)
    assert isinstance(element(game_hints=resolver), so.LinearColor)


def test_the_encoding_of_a_text_file_can_be_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "Game.ini").write_bytes("[A]\nName=Да\n".encode("koi8-r"))
    assert json.loads(run("get Game.ini A.Name --encoding koi8-r").stdout) == "Да"
    run("set Game.ini A.Name=Нет --encoding koi8-r")
    assert file.read_bytes() == "[A]\nName=Нет\n".encode("koi8-r")
    assert "no-such" in run("get Game.ini A.Name --encoding no-such", status=1).stderr
