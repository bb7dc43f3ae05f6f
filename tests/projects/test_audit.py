"""structops audit."""

import json

import pytest

from tests.command import run
from tests.gvas import enum_of, fstr
from tests.projects.building import project, redirector, redirects, reference, rules, write
from tests.uasset import NO_GUID, Package


@pytest.fixture
def root(tmp_path):
    return project(tmp_path / "Demo")


def found(root, options="", status=1):
    findings = json.loads(run(f"audit '{root}' --json {options}", status).stdout)["findings"]
    return [(one["rule"], one["path"], *one["packages"]) for one in findings]


def test_a_sound_project(root):
    write(root / "Content/Old.uasset", rules("4.27", "/Game/Old", reference("/Engine/Cube.Cube")))
    assert run(f"audit '{root}'").stdout.splitlines() == [
        "engine 4.27: 1 package",
        "engine 5.4: 4 packages",
        "not checked: references into /Engine: these are not in the project",
        "0 findings in 5 packages",
    ]


def test_values_that_no_field_takes(root):
    for name in "AB":
        write(root / f"Content/{name}.uasset", rules("5.4", f"/Game/{name}", OldLimit=1))
    assert found(root) == [("unknown-value", "Rules.OldLimit", "/Game/A", "/Game/B")]
    redirects(root, run(f"audit '{root}'", 1).stdout.splitlines()[0].partition("renamed: +")[2])
    assert found(root, status=0) == []


@pytest.mark.parametrize("engine", ["4.27", "5.6"])
def test_missing_assets(root, engine):
    uses = {
        "A": reference("/Game/Gone.Gone"),
        "B": reference("/Extra/Hard.Soft"),
        "C": lambda ue: ue.soft("Icon", "/Game/Gone", "Gone"),
        "D": reference("/Game/Was.Hard"),
    }
    for name, use in uses.items():
        write(root / f"Content/{name}.uasset", rules(engine, f"/Game/{name}", use, cls="/Script/Engine.DataAsset"))
    write(root / "Content/Moved.uasset", redirector(engine, "/Game/Moved", "/Game/Lost.Lost"))
    redirects(root, 'PackageRedirects=(OldName="/Game/Was",NewName="/Extra/Hard")')
    assert found(root) == [
        ("missing-asset", "/Extra/Hard.Soft", "/Game/B"),
        ("missing-asset", "/Game/Gone.Gone", "/Game/A"),
        ("missing-asset", "/Game/Gone.Gone", "/Game/C"),
        ("missing-asset", "/Game/Lost.Lost", "/Game/Moved"),
    ]
    assert found(root, "--ignore missing-asset:/game/* --ignore missing-asset:/Extra/Hard.Soft", 0) == []


@pytest.mark.parametrize(
    ("line", "is_needed"),
    [
        ('ClassRedirects=(OldName="/Script/Demo.Laws",NewName="/Script/Demo.Statutes")', True),
        ('ClassRedirects=(OldName="/Script/Demo.Bylaws",NewName="/Script/Demo.Rules")', False),
        ('ClassRedirects=(OldName="/Script/Before.Rules",NewName="/Script/Demo.Rules")', False),
        ('ClassRedirects=(OldName="Chained",NewName="Further")', True),
        ('PropertyRedirects=(OldName="Lock.Gold",NewName="Pins")', False),
        ('PropertyRedirects=(OldName="Lock.Price",NewName="Pins")', False),
        ('PropertyRedirects=(OldName="Lock.Hidden",NewName="Pins")', True),
        ('PropertyRedirects=(OldName="Lock.Member",NewName="Pins")', True),
        ('FunctionRedirects=(OldName="Lock.Member",NewName="Open")', True),
        ('FunctionRedirects=(OldName="Lock.Pick",NewName="Open")', False),
        ('EnumRedirects=(OldName="EMood",ValueChanges=(("Calm","Still")))', True),
        ('EnumRedirects=(OldName="EMood",ValueChanges=(("Cross","Angry")))', False),
        ('EnumRedirects=(OldName="ESize",ValueChanges=(("Huge","Vast")))', True),
        ('PackageRedirects=(OldName="/Plugin/",NewName="/Other/",MatchSubstring=true)', True),
        ('PackageRedirects=(OldName="/Game/Before",NewName="/Game/Base")', False),
    ],
)
def test_redirects_that_no_asset_needs(root, line, is_needed):
    ue = Package("5.4", "/Game/Graph")
    mood = ue.prop("Mood", enum_of("EMood"), ue.name("EMood::Calm"))
    values = mood, ue.prop("Target", "NameProperty", ue.name("Member")), ue.ref("Other", ue.use("/Plugin/A.A"))
    ue.export("Graph", "/Script/Demo.Laws", *values, tail=NO_GUID + ue.name("Hidden") + fstr("Huge"))
    ue.export("Linked", "/Script/Demo.Linked")
    write(root / "Content/Graph.uasset", ue)
    redirects(root, line, 'ClassRedirects=(OldName="Linked",NewName="Chained")')
    assert found(root, "", 0) == ([] if is_needed else [("unused-redirect", line.split('"')[1])])
    run(f"audit '{root}' --strict", 0 if is_needed else 1)


def test_a_damaged_package_is_a_finding_and_leaves_the_redirects_in_doubt(root):
    write(root / "Content/Pointer.uasset", "version https://git-lfs.github.com/spec/v1\n")
    redirects(root, 'ClassRedirects=(OldName="Laws",NewName="Rules")')
    assert found(root) == [("unreadable", "/Game/Pointer")]
    assert "not checked: unused redirects" in run(f"audit '{root}'", 1).stdout


def test_a_plugin_answers_for_its_own_packages(root):
    plugin = root / "Plugins/Group/Folder"
    write(root / "Content/Old.uasset", rules("5.4", "/Game/Old", reference("/Game/Gone.Gone"), Cap=1))
    write(
        plugin / "Config/DefaultExtra.ini", '[CoreRedirects]\n+PropertyRedirects=(OldName="Rules.Cap",NewName="Limit")'
    )
    assert run(f"audit '{plugin}' --strict").stdout.endswith("0 findings in 1 package\n")


def test_nothing_to_audit_is_no_success(tmp_path):
    write(tmp_path / "Empty.uproject", "{}")
    assert "has no packages" in run(f"audit '{tmp_path}'", 1).output
