"""Who gets an answer, and what the editor can reach."""

import os
import shutil
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pytest

import structops as so
from tests.command import run
from tests.samples import CORPORA
from tests.web.editor import Refused, running

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs links and signals")


@pytest.mark.parametrize("path", ["/", "/main.js", "/api/start", "/wrong/", "/wrong/api/start", "/%C3%A9/", "//"])
@pytest.mark.parametrize("method", ["GET", "POST", "OPTIONS"])
def test_nothing_is_given_without_the_token(editor, method, path):
    assert editor.request(method, path)[:2] == (403, b"Open the link that `structops ui` printed.")


def test_the_token_has_to_be_whole(editor):
    assert [editor.request("GET", path)[0] for path in (editor.top, editor.top[:-2] + "/")] == [200, 403]


@pytest.mark.parametrize(
    "headers",
    [{"Host": "example.com"}, {"Host": "127.0.0.1:1"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}],
    ids=str,
)
def test_another_host_or_origin_is_refused(editor, headers):
    assert editor.request("GET", editor.top, **headers)[0] == 403
    assert editor.request("POST", editor.top + "api/start", "{}", **headers)[0] == 403


def test_the_page_may_load_only_its_own_files(editor):
    status, _, headers = editor.request("GET", editor.top + "main.js", Origin=f"http://{editor.host}")
    assert (status, headers.get_content_type()) == (200, "text/javascript")
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert {editor.request("GET", editor.top + name)[0] for name in ("..%2Fapi.py", "types.d.ts")} == {404}


@pytest.mark.parametrize("call", ["answer", "_status", "_saved"])
def test_only_the_listed_calls_can_be_made(editor, call):
    assert editor.request("POST", f"{editor.top}api/{call}", "{}")[0] == 404


@pytest.mark.parametrize("body", ["", "[", "[]", '{"name": 5}', '{"name": "a", "other": 1}'])
def test_a_malformed_call_gets_an_error(editor, body):
    status, answer, _ = editor.request("POST", editor.top + "api/open", body)
    assert (status, answer[:9]) == (200, b'{"error":')
    assert b"has a fault" not in answer


@pytest.mark.parametrize("name", ["..", "../x.sav", "a/../../x.sav", "..\\x.sav", "/x.sav", "C:x.sav", "a::../../x"])
def test_a_name_outside_the_folder_is_refused(editor, sample, name):
    hero = sample("hero.sav")
    replace = {"op": "replace", "sort": "string", "old": "a", "new": "b"}
    for call, given in [
        ("open", {"name": name}),
        ("listing", {"name": name}),
        ("backups", {"name": name}),
        ("compare", {"file": hero, "other": name}),
        ("restore", {"name": hero, "backup": name}),
        ("salvage", {"name": hero, "like": name, "output": ""}),
        ("replace_in_folder", {"name": name, "edit": replace, "rename": False, "dry_run": True}),
    ]:
        with pytest.raises(Refused, match="is outside"):
            editor(call, **given)
    for call in ("save_as", "save_as_mod"):
        with pytest.raises(Refused, match=r"is outside|needs a name|cannot be the name"):
            editor.change(call, hero, name=name)


@needs_posix
def test_a_link_does_not_lead_out(editor, sample, tmp_path):
    cooked, folder = sample("Cooked"), Path(sample.folder)
    shutil.copyfile(CORPORA / "hero.sav", tmp_path / "secret.sav")
    (folder / "link.sav").symlink_to(tmp_path / "secret.sav")
    (folder / "away").symlink_to(tmp_path)
    shutil.move(f"{cooked}/DT_Items.uexp", tmp_path)
    Path(cooked, "DT_Items.uexp").symlink_to(tmp_path / "DT_Items.uexp")
    assert [one["label"] for one in editor("listing", name=sample.folder)["entries"]] == ["Cooked"]
    (folder / "a::b").symlink_to(tmp_path)
    for name in ("link.sav", "away/secret.sav", "a::b/secret.sav", "Cooked/DT_Items.uasset"):
        with pytest.raises(Refused, match="is outside"):
            editor("open", name=f"{folder}/{name}")
    replace = {"op": "replace", "sort": "string", "old": "Åsa", "new": "Bo"}
    with pytest.raises(Refused, match="is outside"):
        editor("replace_in_folder", name=sample.folder, edit=replace, rename=False, dry_run=False)


def test_given_a_file_it_reaches_only_that_one_its_backups_and_new_ones(tmp_path):
    for name in ("hero.sav", "other.sav"):
        shutil.copyfile(CORPORA / "hero.sav", tmp_path / name)
    with running(tmp_path / "hero.sav") as editor:
        assert editor("start")["start"] == "hero.sav"
        with pytest.raises(Refused, match="is outside"):
            editor("open", name="other.sav")
        with pytest.raises(Refused, match="is outside"):
            editor.change("save_as", "hero.sav", name="other.sav", overwrite=True)
        editor.edit("hero.sav", "set", path="Player.Gold", text="1")
        editor.change("save", "hero.sav")
        assert editor("compare", file="hero.sav", other="hero.sav.bak")["count"] == 1
        editor.change("save_as", "hero.sav", name="new.sav")
        assert [one["name"] for one in editor("listing", name=".")["entries"]] == ["hero.sav", "new.sav"]


def test_a_port_that_is_taken_is_told():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot be opened" in run(f"ui --no-browser --port {taken.getsockname()[1]}", 1).stderr


def test_a_missing_extra_is_told(monkeypatch):
    monkeypatch.delitem(sys.modules, "structops.web.server", raising=False)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert 'pip install ".[ui]"' in run("ui", 1).stderr


@needs_posix
def test_stopping_it_warns_of_unsaved_edits(sample):
    with running(sample("hero.sav")) as editor:
        editor.edit("hero.sav", "set", path="Player.Gold", text="1")
        os.kill(editor.process.pid, signal.SIGINT)
        assert "unsaved edits to hero.sav" in editor.process.stderr.readline()
        assert editor("open", name="hero.sav")["edits"] == 1
        os.kill(editor.process.pid, signal.SIGINT)
        assert editor.process.wait(30) == 0


def test_long_work_can_be_cancelled_and_the_edits_stay(editor, sample):
    save = so.read_save(hero := sample("hero.sav"))
    save.add("Many", [0] * 3_000_000, "ArrayProperty(Int8Property)")
    save.write(hero)
    editor.edit(hero, "set", path="Player.Gold", text="7")
    answers = []
    query = {"file": hero, "text": "Many[?@ == 5]", "mode": "query"}
    (thread := threading.Thread(target=lambda: answers.append(editor.answer("search", "slow", **query)))).start()
    while thread.is_alive():
        time.sleep(0.2)
        editor.request("DELETE", editor.top + "jobs/slow")
    assert answers == [{"cancelled": True}]
    editor.change("save", hero)
    assert so.read_save(hero)["Player"]["Gold"] == 7
