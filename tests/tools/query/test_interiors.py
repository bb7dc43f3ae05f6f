import json
import shutil
from pathlib import Path

import pytest

import structops as so
from structops.documents.base import OpenOptions
from structops.documents.opening import open_document
from structops.tools.edit import text_to_edit, with_text
from tests.gvas import tagged
from tests.samples import CORPORA
from tests.tools.query.camp import ANN, BO, ITEMS, PALS, blob, call, camp, item, lines, pal, ue, written


def edited(path, steps, change):
    document = open_document(path, OpenOptions())
    return with_text(document, steps, change(text_to_edit(document, steps)).encode())


@pytest.mark.parametrize("steps", [[], ["Pals"]])
def test_edit_shows_interiors_and_changes_only_what_was_edited(steps):
    def change(text):
        assert b"Wolf".hex() not in text
        return text.replace('"Wolf"', '"Direwolf"')

    assert edited(written(), steps, change).file.to_bytes() == camp(pals=[*PALS[:2], pal(3, ANN, "Direwolf", 30)])


def test_an_interior_can_be_copied_and_may_hold_another():
    def crate(number):
        return tagged(blob("Outer", tagged(blob("Inner", tagged(ue.int("N", number)) + b"end"))))

    def change(text):
        first, copy = json.loads(text)[0], json.loads(text)[0]
        copy["Outer"]["Inner"]["N"] = 2
        return json.dumps([copy, first])

    def save(*crates):
        return ue.save(ue.array("Crates", ("StructProperty", "Crate"), *crates))

    assert edited(written(save(crate(1))), ["Crates"], change).file.to_bytes() == save(crate(2), crate(1))


def test_a_bad_interior_is_refused():
    with pytest.raises(so.EncodeError, match=r"Pals\[#2\].value.Raw.Stats.Level"):
        edited(written(), [], lambda text: text.replace('"Level": 30', '"Level": "high"'))
    with pytest.raises(so.EncodeError, match="no array of bytes"):
        edited(written(), [], lambda text: text.replace("Pals[#2]", "Pals[#9]"))


@pytest.mark.parametrize("name", ["hero.sav", "Content/DT_Items.uasset", "text/DefaultGame.ini"])
def test_a_whole_edit_never_undoes_another_programs_write(name):
    path = Path(shutil.copy(CORPORA / name, "."))
    document = edited(path, [], lambda text: text)
    path.write_bytes(b"newer")
    with pytest.raises(so.EncodeError, match="has changed since it was read"):
        document.write(path, backup=False)


def test_a_whole_edit_takes_the_bulk_files_along():
    written(b"pixels", "DT_Items.ubulk")
    edited(shutil.copy(CORPORA / "Content" / "DT_Items.uasset", "."), [], lambda text: text).write(
        "b.uasset", backup=False
    )
    assert Path("b.ubulk").read_bytes() == b"pixels"


def test_diff_shows_an_added_interior():
    written(), written(camp(pals=[*PALS, pal(4, BO, "Owl", 2)]), "new.sav")
    [line] = lines("diff", "camp.sav", "new.sav", status=1)
    assert line.startswith('+ Pals[#3].value = {"Raw": {"Stats": {"Kind": "Owl", "Level": 2, ')


def test_a_summary_has_patterns_that_ignore_takes():
    pals = pal(1, ANN, "Lamb", 4), pal(3, ANN, "Wolf", 31)
    written(), written(camp(items=[*ITEMS, item("Map")], pals=pals, times=[("Old Mine", 1), ("it's", 2)]), "new.sav")
    summary = lines("diff", "camp.sav", "new.sav", "--summary", status=1)
    assert summary == ["2 ~ Pals[*].Raw.Stats.Level", "2 ~ Times[*]", "1 + Items[*]", "1 - Pals[*]"]
    call("diff", "camp.sav", "new.sav", *(f"--ignore={line[4:]}" for line in summary))
    counts = json.loads(call("diff", "camp.sav", "new.sav", "--summary", "--json", status=1).stdout)
    assert counts[2] == {"pattern": "Items[*]", "op": "add", "count": 1}


def test_diff_writes_a_patch_to_a_file():
    written(), written(camp(health=1), "new.sav")
    assert call("diff", "camp.sav", "new.sav", "--json", "-o", "p.json", status=1).output == ""
    call("diff", "camp.sav", "new.sav", "-o", "new.sav", status=2)
    call("patch", "camp.sav", "p.json")
    assert Path("camp.sav").read_bytes() == camp(health=1)
