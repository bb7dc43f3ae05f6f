"""A replay as a Document, which can only be read."""

import os
from functools import cached_property
from typing import Any, NoReturn, Self

from archives.errors import Error, SchemaError, quote
from structops.core.node import Node
from structops.core.opaque import Problem
from structops.documents.base import FileData, InfoLine, OpenOptions, Overhead, Undecoded, counted
from structops.documents.read_only import ReadOnlyDocument
from structops.replays import chunks
from structops.replays.path_kinds import Stream, Usage, shown
from structops.replays.replay import Replay, file_of, read_replay
from structops.replays.survey import Survey

_CLASSES_NAMED = 5


class ReplayDocument(ReadOnlyDocument):
    description = "a replay"
    file_types = (Replay,)

    def __init__(self, file: Replay) -> None:
        self.file, self._source = file, file_of(file)

    @classmethod
    def open(cls, source: FileData, options: OpenOptions) -> Self:
        is_on_disk = source.path is not None and os.path.isfile(source.path)
        return cls(read_replay(source.path if source.path and is_on_disk else source.data, classes=options.hints))

    @cached_property
    def _survey(self) -> Survey:
        return Survey(self._source)

    def root(self) -> Node:
        members = {
            "Header": self._header,
            "Classes": lambda: dict(self._survey.classes),
            "Movement": Stream(lambda: self._survey.movement(), lambda: self._survey.movements),
            "Events": Stream(lambda: self._survey.events(), lambda: self._survey.kinds.total()),
        }
        return Node(*shown(members))

    def _header(self) -> dict[str, Any]:
        replay, header = self.file, self._source.header
        return {
            "Title": replay.title,
            "Length": replay.length,
            "Recorded": replay.recorded and replay.recorded.isoformat(timespec="seconds"),
            "Engine": header.engine,
            "Branch": header.branch,
            "Changelist": header.changelist,
            "NetVersion": header.net_version,
            "Platform": header.platform,
            "Levels": header.levels,
            "GameStrings": header.game_strings,
        }

    def info(self) -> list[InfoLine]:
        source, survey, facts = self._source, self._survey, self._header()
        start, header, counts, kinds = source.info, source.header, survey.timeline.counts, survey.kinds
        stored = {"compressed": start.is_compressed, "encrypted": start.is_encrypted, "unfinished": start.is_live}
        versions = {
            "file_version": start.file_version,
            "header_version": header.version,
            "net_version": header.net_version,
        }
        engine = {"engine": header.engine, "branch": header.branch, "changelist": header.changelist}
        sorts = {"data_chunks": chunks.DATA, "checkpoints": chunks.CHECKPOINT, "events": chunks.EVENT}
        decoded = kinds["property"] - survey.undecoded
        values = {"property_values": kinds["property"], "named_values": kinds["property"] - survey.nameless}
        notes = self._doubts()
        return [
            InfoLine("Kind", ", ".join(["replay", *filter(stored.get, stored)]), {"kind": "replay", **stored}),
            InfoLine("Title", facts["Title"], {"title": facts["Title"]}),
            InfoLine("Recorded", facts["Recorded"] or "", {"recorded": facts["Recorded"]}),
            InfoLine("Length", f"{facts['Length']:.1f} s", {"length_ms": start.length_ms}),
            InfoLine("Engine", f"{header.engine} {header.branch}".strip(), engine),
            InfoLine("Versions", "file {}, header {}, network {}".format(*versions.values()), versions),
            InfoLine("Levels", ", ".join(header.levels), {"levels": header.levels}),
            InfoLine("Size", counted(source.size, "byte"), {"bytes": source.size, "data_bytes": counts["data_bytes"]}),
            _counts("Chunks", {name: source.chunk_counts[sort] for name, sort in sorts.items()}),
            _counts("Holds", {name: counts[name] for name in ("frames", "packets")}),
            _counts("Actors", {"spawned_actors": kinds["spawn"], "placed_actors": kinds["open"]}),
            InfoLine(
                "Values",
                "{:,} of properties: {:,} named, {:,} decoded".format(*values.values(), decoded),
                values | {"decoded_values": decoded},
            ),
            _counts("Others", {"rpcs": kinds["rpc"], "deltas": kinds["delta"], "unsplit_blocks": kinds["fields"]}),
            InfoLine("Notes", "; ".join(notes), {"notes": notes}),
        ]

    def problems(self) -> list[Problem]:
        return self._survey.problems

    def objects(self) -> NoReturn:
        raise SchemaError("a replay has too little of its classes to declare them", hint="`show FILE Classes` lists it")

    def undecoded(self) -> Undecoded:
        return Undecoded()

    def notes(self) -> list[str]:
        try:
            notes, nameless = self._doubts(), self._survey.nameless
        except Error as error:
            return [f"only its header can be shown: {error.cause}"]
        advice = "--hint NAME=CLASS gives the class of a placed actor or a component"
        return notes + [f"no name is known for {counted(nameless, 'value')}; {advice}"] * bool(nameless)

    def _doubts(self) -> list[str]:
        timeline = self._survey.timeline
        doubts = self._source.doubts(timeline)
        if guessed := self._survey.guessed:
            doubts.append(f"for {counted(guessed, 'value')}, the class is a guess from the object's name")
        if lost := self._survey.lost_movements:
            doubts.append(f"Movement leaves out {counted(lost, 'update')} whose length fits no scale")
        for pattern, class_name in self._source.classes.items():
            if pattern not in timeline.used_patterns:
                doubts.append(f"no placed actor or component is called {quote(pattern)}")
            elif not timeline.exports.group_named(class_name):
                doubts.append(f"the replay has no properties of a class called {quote(class_name)}")
        if assumed := [f"{name} (1/{scale} cm)" for name, scale in self._survey.assumed_scales().items()]:
            more = f" and {len(assumed) - _CLASSES_NAMED:,} more" * (len(assumed) > _CLASSES_NAMED)
            doubts.append(f"the scale of locations is assumed for {', '.join(assumed[:_CLASSES_NAMED])}{more}")
        return doubts

    def size_of(self, node: Node) -> int:
        if not node.steps:
            return self._survey.timeline.counts["data_bytes"]
        if not node.steps.startswith(".Classes"):
            raise SchemaError(
                f"{quote(node.path)} has no size of its own", hint="leave out the path, or give Classes.NAME"
            )
        return _bytes_of(node.value)

    def overhead(self, node: Node) -> Overhead:
        return Overhead() if node.steps else Overhead("framing, names and the game's own data", skipped=("Classes",))


def _counts(label: str, counts: dict[str, int]) -> InfoLine:
    nouns = (name[:-1].replace("_", " ").replace("rpc", "RPC") for name in counts)
    return InfoLine(label, ", ".join(map(counted, counts.values(), nouns)), counts)


def _bytes_of(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_bytes_of, value.values()))
    return (value.bits + 7) // 8 if isinstance(value, Usage) else 0
