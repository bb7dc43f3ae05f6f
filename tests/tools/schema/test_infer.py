import io
import shutil
import subprocess
import sys

import pytest

import structops as so
from structops.documents.opening import document_of
from structops.tools.schema.infer import Inference
from structops.tools.schema.infer_module import module_source
from tests.corpus import MANIFEST, needs_corpus, real_save
from tests.gvas import SOME_GUID, UE54, UE56, UE427, enum_of, fstr, guid, native, struct_of, tagged
from tests.samples import headerless, hero, oddities
from tests.slow import slow
from tests.tools.user_modules import module_from

EVIL = '"""\n\\\'; raise SystemExit # \u202e\ud800'


def inferred(*files):
    """The source, having checked that it loads each file and saves it back."""
    inference = Inference()
    for data in files:
        inference.add_document(document_of(so.read_save(data, lazy=False)))
    source = module_source(inference)
    cls, *_ = (cls for cls in so.declared_types(module_from(source)) if issubclass(cls, so.Object))
    for data in files:
        file, report = io.BytesIO(), []
        so.save_game(so.load_game(cls, data, report=report if len(data) < 20_000 else None), file)
        assert file.getvalue() == data
        assert {change.action for change in report} <= {"defaulted", "kept"}
    return source


def awkward(ue):
    names = ["class", "list", "so", "2Fast", "名前", "a b", "a_b", "AB", "serialize", f"Hp_12_{SOME_GUID}", EVIL, "l"]
    return ue.save(
        *(ue.int(name, 1) for name in names),
        ue.struct("S", EVIL.replace(".", ""), ue.prop("E", enum_of(EVIL), fstr("A"))),
        ue.struct("T", "list", ue.array("After", "IntProperty")),
        ue.set("Keys", struct_of("Key2"), tagged(ue.int("N", 1))),
        save_class=EVIL,
    )


@needs_corpus
@pytest.mark.parametrize(
    "name", [slow(name) if int(row["payload_bytes"]) > 1e6 else name for name, row in MANIFEST.items()]
)
def test_the_module_for_a_real_save_loads_it_and_saves_it_back(name):
    source = inferred(real_save(name).read_bytes())
    assert source.count(" = prop(") >= len(so.read_save(real_save(name)))


def test_the_declarations_read_well():
    assert inferred(hero(UE54)).partition("import prop\n\n")[2].splitlines()[:14] == [
        "EDifficulty = Annotated[",
        "    str,",
        '    so.As("EnumProperty(EDifficulty(/Script/Game), ByteProperty)"),',
        "]",
        "",
        "",
        "class Item(so.Struct):",
        '    id: so.Name = prop(name="Id")',
        '    count: so.Int32 = prop(name="Count")',
        "",
        "",
        "class PlayerData(so.Struct):",
        '    name: str = prop(name="Name")',
        '    gold: so.Int32 = prop(name="Gold")',
    ]


def test_files_are_merged():
    ue = UE427
    one = ue.save(
        ue.int("A", 1),
        ue.int("C", 1),
        ue.set("Ids", native("Guid")),
        ue.array("Modes", "ByteProperty"),
        ue.int("Both", 1),
    )
    other = ue.save(
        ue.int("A", 1),
        ue.int("B", 1, slot=3),
        ue.set("Ids", native("Guid"), guid()),
        ue.array("Modes", "ByteProperty", fstr("E::A")),
        ue.str("Both", "x"),
    )
    fields = [line.strip().partition(" =")[0] for line in inferred(one, other).splitlines() if "prop(" in line]
    assert fields == [
        "a: so.Int32",
        "b: list[so.Int32]",
        "c: so.Int32",
        "ids: set[so.Guid]",
        "modes: list[EUnknown]",
        "both: so.Opaque",
    ]


@pytest.mark.parametrize("ue", [UE427, UE54], ids=str)
def test_text_from_a_file_stays_text(ue):
    source = inferred(awkward(ue))
    assert source.isascii()
    assert "    hp: so.Int32 = prop(" in source


def test_the_output_is_clean_under_ruff_and_mypy(tmp_path):
    if not shutil.which("ruff", path=sys.prefix + "/bin"):
        pytest.skip("needs the lint extra")
    for number, data in enumerate([hero(), oddities(UE427), oddities(UE56), headerless(), awkward(UE54), UE54.save()]):
        (tmp_path / f"schema{number}.py").write_text(inferred(data), encoding="utf-8")
    for tool in (
        [
            "ruff",
            "check",
            "--isolated",
            "--select",
            "B,E4,E7,E9,F,I,UP,W",
            "--config",
            "lint.isort.known-first-party=[]",
        ],
        ["mypy", "--strict"],
    ):
        result = subprocess.run(
            [sys.executable, "-m", *tool, str(tmp_path)], capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, result.stdout


def test_structs_that_hold_each_other():
    ue = UE54
    assert "so.Opaque" in inferred(ue.save(ue.struct("V", "A", ue.struct("V", "B", ue.struct("V", "A")))))


def test_damaged_values_are_declared_as_opaque():
    ue = UE427
    nested = ue.prop("A", ("ArrayProperty", "ArrayProperty"), bytes(4))
    assert (
        inferred(ue.save(nested, ue.prop("B", ("ArrayProperty", "StructProperty"), b"broken"))).count("so.Opaque") == 2
    )
