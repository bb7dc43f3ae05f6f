"""A replay, which is read again from its file each time that it is iterated over."""

import contextlib
import io
import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import BinaryIO

from archives.errors import DecodeError, SchemaError, describe
from archives.io.files import Source, naming, read_source
from archives.limits import check_file_size
from archives.memory import Reader
from structops.replays import chunks
from structops.replays.chunks import CutOffError, Data
from structops.replays.header import (
    NEWEST_FILE,
    NEWEST_HEADER,
    NEWEST_NET,
    FileInfo,
    Header,
    read_file_info,
    read_header,
)
from structops.replays.timeline import ReplayEvent, Timeline

_LONGEST_INFO = 1 << 16
# How far the data may stop short of the stated length, in milliseconds.
_SLACK = 1000


def read_replay(source: Source, *, classes: Mapping[str, str | type] | None = None) -> "Replay":
    """Open a .replay file. Iterating over the result gives its timeline.

    `classes` gives the class of the placed actors and components with a name, which may have the wildcards * and ?.
    """
    names = {}
    for pattern, cls in (classes or {}).items():
        if not isinstance(pattern, str) or not (isinstance(cls, str) or hasattr(cls, "__schema__")):
            raise SchemaError(f"classes leads from names to class names or declared classes, got {describe(cls)}")
        names[pattern] = cls if isinstance(cls, str) else cls.__schema__.name
    if isinstance(source, str | os.PathLike) and os.path.isfile(source):
        return Replay(ReplayFile(os.path.abspath(source), os.fspath(source), names))
    return Replay(ReplayFile(*read_source(source), names))


class ReplayFile:
    """`source` is the file's path, or its bytes."""

    def __init__(self, source: str | bytes, name: str | None, classes: Mapping[str, str]) -> None:
        self._source, self.name, self.classes = source, name, classes
        self.chunk_counts = Counter[int]()
        self._end_ms: int | None = None
        with naming(name), self._open() as file:
            self.size = file.seek(0, io.SEEK_END)
            check_file_size(self.size)
            self.info, self._start = self._read_info(file)
            self.header = self._read_header(file)

    def _open(self) -> BinaryIO:
        return io.BytesIO(self._source) if isinstance(self._source, bytes) else open(self._source, "rb")

    def _read_info(self, file: BinaryIO) -> tuple[FileInfo, int]:
        file.seek(0)
        ar = Reader(file.read(_LONGEST_INFO))
        try:
            return read_file_info(ar), ar.pos
        except DecodeError as error:
            if error.offset == 0 and self.size >= 4:
                raise
            fault = "cut off" if self.size < _LONGEST_INFO else "damaged"
            raise DecodeError(
                f"the replay is {fault} before its first chunk: {error.cause}", offset=error.offset
            ) from None

    def _read_header(self, file: BinaryIO) -> Header:
        last = None
        try:
            for chunk in chunks.chunks(file, self._start):
                self.chunk_counts[chunk.type] += 1
                last = chunk if chunk.type == chunks.HEADER else last
        except DecodeError:  # What comes before the fault can be read, and the timeline reports it when it gets there.
            if last is None:
                raise
        if last is None:
            raise DecodeError(f"the replay is {'unfinished' if self.info.is_live else 'cut off'}: it has no header")
        try:
            return read_header(Reader(last.read(file)))
        except DecodeError as error:
            cause = f"the replay's header is damaged, or the game has changed it: {error.cause}"
            raise DecodeError(cause, offset=last.offset + (error.offset or 0)) from None

    def events(self, timeline: Timeline) -> Iterator[ReplayEvent]:
        with naming(self.name), self._open() as file:
            chunks.check_key(self.info)
            yield from timeline.events(self._data(file))

    def _data(self, file: BinaryIO) -> Iterator[Data]:
        self._end_ms = 0
        with contextlib.suppress(*[CutOffError] * self.info.is_live):
            for chunk in chunks.chunks(file, self._start):
                if chunk.offset > self.size:  # The game is still writing, and every pass must see the same.
                    break
                if chunk.type == chunks.DATA and chunk.offset + chunk.size <= self.size:
                    data = chunks.read_data(file, chunk, self.info)
                    self._end_ms = data.end_ms
                    yield data

    def doubts(self, timeline: Timeline) -> list[str]:
        """After a whole pass, the reasons why it may not have been the whole recording."""
        doubts, length = [], self.info.length_ms
        if self.info.is_live:
            doubts.append("the replay is unfinished: the game is still recording it, or stopped before the end")
        elif self._end_ms is not None and self._end_ms + _SLACK < length:
            doubts.append(f"the replay is cut off: its data ends at {self._end_ms / 1000:.1f} s of {length / 1000:.1f}")
        versions = (self.info.file_version, self.header.version, self.header.net_version)
        for what, version, newest in zip(
            ("file", "header", "network"), versions, (NEWEST_FILE, NEWEST_HEADER, NEWEST_NET), strict=True
        ):
            doubts += [f"its {what} version is {version}, and it is read as {newest}, the newest known"] * (
                version > newest
            )
        if count := timeline.counts["damaged"]:
            doubts.append(f"{count:,} of its {timeline.counts['bunches']:,} bunches are damaged, and stay bits")
        if count := timeline.bunches.incomplete:
            doubts.append(f"{count:,} partial bunches are left out, since other parts of them are missing")
        return doubts


class Replay:
    """What `read_replay` gives. Each iteration reads the file from its start, and gives `ReplayEvent`s in order."""

    def __init__(self, file: ReplayFile) -> None:
        self._file = file

    @property
    def title(self) -> str:
        """The name that the game gave it."""
        return self._file.info.title

    @property
    def length(self) -> float:
        """In seconds."""
        return self._file.info.length_ms / 1000

    @property
    def recorded(self) -> datetime | None:
        """When, by the recording machine's clock."""
        return self._file.info.recorded

    @property
    def engine(self) -> str:
        """The engine's version, such as "4.25.0"."""
        return self._file.header.engine

    @property
    def net_version(self) -> int:
        """The engine network version."""
        return self._file.header.net_version

    @property
    def levels(self) -> list[str]:
        """The packages of the maps that were played."""
        return list(self._file.header.levels)

    def __iter__(self) -> Iterator[ReplayEvent]:
        file = self._file
        yield from file.events(timeline := Timeline(file.header, file.classes))
        for doubt in file.doubts(timeline):
            warnings.warn(f"{file.name}: {doubt}" if file.name else doubt, stacklevel=2)

    def __repr__(self) -> str:
        return f"<Replay: {self.length:.1f} s of {', '.join(self.levels)}>"


def file_of(replay: Replay) -> ReplayFile:
    return replay._file  # noqa: SLF001
