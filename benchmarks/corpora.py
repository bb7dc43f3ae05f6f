"""Decoding every save and every package in the corpus, so that the tuning is not for one game."""

import csv
from pathlib import Path

from benchmarks.case import Case
from structops import read_package, read_save, read_usmap


def _manifest(folder: Path) -> list[dict[str, str]]:
    return list(csv.DictReader((folder / "MANIFEST.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"))


def all_saves(side: str, corpus: Path) -> Case:
    payloads = [read_save(corpus / "saves" / row["file"]).payload() for row in _manifest(corpus / "saves")]
    return Case(lambda: [len(data) for data in payloads if read_save(data, lazy=False) is not None], sum)


def all_packages(side: str, corpus: Path) -> Case:
    folder = corpus / "assets"
    rows = _manifest(folder)
    mappings = {name: read_usmap(folder / name) for name in {row["usmap"] for row in rows} if name}

    def decode(row: dict[str, str]) -> int:
        package = read_package(
            folder / row["file"], engine=row["assume_engine"] or None, usmap=mappings.get(row["usmap"])
        )
        assert all(export.properties is not None for export in package.exports)
        return int(row["bytes"]) + int(row["uexp_bytes"] or 0)

    return Case(lambda: list(map(decode, rows)), sum)
