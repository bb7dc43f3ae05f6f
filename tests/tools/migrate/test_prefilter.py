"""What a migration skips is only that in which it would have found nothing."""

import io
import zlib

import pytest

import structops as so
from structops import Int32, prop
from structops.tools.migrate.prefilter import Prefilter


class Secret(so.Struct, path="/Script/Prefilter.Secret"):
    old_name: Int32 = 0


class OldCrate(so.Struct, path="/Script/Prefilter.Crate"):
    raw: bytes = b""
    extra: Int32 = 0
    blob: list[so.Name] = []


class OldSave(so.Object, path="/Script/Prefilter.Save"):
    crates: list[OldCrate] = []
    by_name: dict[so.Name, OldCrate] = {}
    maybe: OldCrate | None = None
    inside: so.Nested[OldCrate] = prop()


class Crate(so.Struct, path="/Script/Prefilter.Crate"):
    raw: bytes = b""
    blob: so.Opaque = prop()


class Save(so.Object, path="/Script/Prefilter.Save"):
    crates: list[Crate] = []
    by_name: dict[so.Name, Crate] = {}
    maybe: Crate | None = None
    inside: so.Nested[Crate] = prop()


TAGGED = so.to_bytes(Secret(old_name=1))
CRATES = {
    "plain": {"raw": b"\1\2\3"},
    "unknown": {"extra": 1},
    "tagged": {"raw": TAGGED},
    "packed": {"raw": zlib.compress(TAGGED)},
    "old name": {"raw": b"\0old_name\0"},
    "short opaque": {"blob": ["a"]},
    "long opaque": {"blob": ["/Game/Old.Old"] * 3},
}
REDIRECTS = so.Redirects().add("property", "old_name", "new_name").add("package", "/Game/Old", "/Game/New")


def saved(given):
    """A field of a struct in a container is written even if it has its default, so `extra` is made to stay out."""
    crate = so.from_bytes(OldCrate, so.to_bytes(OldCrate(**given)))
    plain = so.from_bytes(OldCrate, so.to_bytes(OldCrate(raw=b"\1")))
    old = OldSave(crates=[plain, crate], by_name={"A": plain, "B": crate}, maybe=crate, inside=crate)
    so.save_game(old, file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("given", CRATES.values(), ids=CRATES)
@pytest.mark.parametrize(
    "options",
    [{}, {"redirects": REDIRECTS}, {"redirects": so.Redirects().add("property", "raw", "data")}, {"engine": "5.5"}],
    ids=["alone", "redirects", "redirect of the array", "engine"],
)
@pytest.mark.filterwarnings("ignore:a redirect renames")
def test_the_outcome_is_that_of_looking_everywhere(given, options, tmp_path, monkeypatch, either_code):
    (path := tmp_path / "a.sav").write_bytes(saved(given))
    [quick] = so.migrate(path, Save, dry_run=True, **options)
    monkeypatch.setattr(Prefilter, "is_clean", lambda self, node: False)
    assert so.migrate(path, Save, dry_run=True, **options) == [quick]
    assert quick.status != "failed"
    assert len(quick.unknown) == 4 * ("extra" in given)
    if options.get("redirects") is REDIRECTS and len(given.get("raw", b"")) > 3:
        assert quick.status == "incomplete"


def test_plain_data_is_not_walked(tmp_path, monkeypatch):
    (path := tmp_path / "a.sav").write_bytes(saved(CRATES["plain"]))
    monkeypatch.setattr("structops.core.node.Node.children", None)
    assert [outcome.status for outcome in so.migrate(path, Save, dry_run=True)] == ["unchanged"]
