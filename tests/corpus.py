"""The real saves, which are read in place and are not part of the project."""

import csv
import json
import os
from pathlib import Path

import pytest

ROOT = Path(os.environ.get("STRUCTOPS_CORPUS", Path(__file__).parents[2] / "shared" / "corpus")) / "saves"
PRESENT = (ROOT / "MANIFEST.tsv").exists()
needs_corpus = pytest.mark.skipif(not PRESENT, reason="the corpus of real saves is absent; set STRUCTOPS_CORPUS")


def _lines(name):
    return (ROOT / name).read_text(encoding="utf-8").splitlines() if PRESENT else []


MANIFEST = {row["file"].removeprefix("files/"): row for row in csv.DictReader(_lines("MANIFEST.tsv"), delimiter="\t")}
EXPECTED = {entry["file"].removeprefix("files/"): entry for entry in map(json.loads, _lines("EXPECTED.jsonl"))}


def real_save(name):
    return ROOT / "files" / name
