"""The files that the real engine wrote, which are read in place and are not part of the project."""

import csv
import functools
import json
import os
from pathlib import Path

import pytest

import structops as so

CORPUS = Path(os.environ.get("STRUCTOPS_CORPUS", Path(__file__).parents[2] / "shared" / "corpus"))
ROOT, ASSETS = CORPUS / "saves", CORPUS / "assets"
PRESENT = (ROOT / "MANIFEST.tsv").exists()
needs_corpus = pytest.mark.skipif(not PRESENT, reason="the corpus of real files is absent; set STRUCTOPS_CORPUS")


def _lines(path):
    return path.read_text(encoding="utf-8").splitlines() if PRESENT else []


def _by_file(rows):
    return {row["file"].removeprefix("files/"): row for row in rows}


MANIFEST = _by_file(csv.DictReader(_lines(ROOT / "MANIFEST.tsv"), delimiter="\t"))
EXPECTED = _by_file(map(json.loads, _lines(ROOT / "EXPECTED.jsonl")))
PACKAGES = _by_file(csv.DictReader(_lines(ASSETS / "MANIFEST.tsv"), delimiter="\t"))
EXPECTED_OF_PACKAGES = _by_file(map(json.loads, _lines(ASSETS / "EXPECTED.jsonl")))


def real_save(name):
    return ROOT / "files" / name


@functools.cache
def real_usmap(path):
    return so.read_usmap(ASSETS / path)


def real_package(name, files=None):
    """A package from the corpus; or `files` made from it, opened as it is."""
    row = PACKAGES[name]
    options = {"engine": row["assume_engine"] or None, "usmap": real_usmap(row["usmap"]) if row["usmap"] else None}
    source, uexp = files or (ASSETS / row["file"], None)
    return so.read_package(source, uexp=uexp, **options)
