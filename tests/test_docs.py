"""Every example in the README and docs/ runs, and prints what its page shows."""

import os
import re
import shlex
import shutil
import sys
import types
from pathlib import Path

import pytest
from click.testing import CliRunner

from structops.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NAMES = [page.relative_to(ROOT).as_posix() for page in PAGES]


@pytest.mark.parametrize("page", PAGES, ids=NAMES)
def test_examples(page, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "corpora", tmp_path / "corpora")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    module = types.ModuleType(re.sub(r"\W", "_", f"{page.parent.name}_{page.stem}"))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    for language, code in re.findall(
        r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    ):
        printed = capsys.readouterr().out
        if language == "text" and printed:
            assert printed.replace(os.sep, "/") == code.replace(os.sep, "/")
        elif language == "python":
            exec(compile(code, page.name, "exec"), vars(module))
        elif language == "console":
            for command, shown in re.findall(r"^\$ structops (.*)\n((?:(?!\$ ).+\n)*)", code, re.MULTILINE):
                output = CliRunner().invoke(main, shlex.split(command), catch_exceptions=False).output
                assert output.replace(os.sep, "/") == shown.replace(os.sep, "/")


@pytest.mark.parametrize("page", PAGES, ids=NAMES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
