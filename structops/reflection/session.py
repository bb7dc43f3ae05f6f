"""The choices that hold for one whole load or save of declared types, and its report. They travel on the archive."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from archives.archive import Archive
from archives.errors import DecodeError, Error, printable
from archives.memory import Reader
from structops.core.kind import Kind
from structops.redirects import FullName, Redirects, joined
from structops.reflection.fields import PropFlag
from structops.reflection.schema import Field

Action = Literal["renamed", "converted", "migrated", "defaulted", "kept", "dropped", "unreached"]


class Change(NamedTuple):
    """Something that a load did with a property, other than read it as it was."""

    action: Action
    path: str
    detail: str = ""

    def __str__(self) -> str:
        return printable(": ".join(filter(None, (f"{self.action} {self.path}".strip(), self.detail))))


class Session(NamedTuple):
    # The opposite of ArNoDelta.
    delta: bool = True
    # ArIsSaveGame: only fields with the SaveGame flag.
    save_game_only: bool = False
    # Write as the engine would, forgetting what the loaded file had.
    canonical: bool = False
    # How a reference is stored, and found again, if not by its object's path. The bool says that it is weak.
    link: Callable[[Any, bool], str] | None = None
    resolve: Callable[[str], Any] | None = None
    # The paths of the structs and enums in undeclared properties, for rewriting those for another engine.
    types: Mapping[str, str] | None = None
    version_is_raised: bool = False
    # The structs in undeclared properties will be loaded too, so they must show that their steps have run.
    marks_undeclared: bool = False
    # An enum that the file has as a byte, or the reverse, is saved as it is declared and not as it was.
    restates_enums: bool = False
    redirects: Redirects | None = None
    # Go on as the engine does where a value is lost.
    lenient: bool = False
    # The instance whose field is being loaded or saved, for a field whose class another field names.
    holder: Any = None
    # As with errors, each enclosing value puts its step in front of the paths that were reported inside it.
    report: list[Change] | None = None

    @classmethod
    def for_loading(
        cls,
        declared: Any,
        redirects: Redirects | None,
        lenient: bool,
        report: list[Change] | None,
        save_game_only: bool = False,
    ) -> "Session":
        """With the class's own redirects as well as those given, and a report of its own until `finish`."""
        own = getattr(getattr(declared, "__schema__", None), "redirects", None)
        both = joined(own, redirects)
        return cls(
            save_game_only=save_game_only, redirects=both, lenient=lenient, report=None if report is None else []
        )

    def finish(self, report: list[Change] | None) -> None:
        if report is not None:
            report += [Change(action, path.removeprefix("."), detail) for action, path, detail in self.report or ()]

    def skips(self, field: Field, flags: PropFlag) -> bool:
        """Whether a field is filtered out, or has one of these flags."""
        return bool(field.flags & flags) or (self.save_game_only and PropFlag.SAVE_GAME not in field.flags)

    def note(self, action: Action, detail: str = "", step: str = "") -> None:
        if self.report is not None:
            self.report.append(Change(action, step, detail))

    def lose(self, cause: str, offset: int | None = None, hint: str = "") -> None:
        """A value is about to be lost. That is an error, unless the user has allowed it."""
        if not self.lenient:
            raise DecodeError(
                cause, offset=offset, hint=f"{hint}{'; or ' if hint else ''}be lenient to go on as the engine does"
            )
        self.note("dropped", cause)

    @property
    def mark(self) -> int:
        return len(self.report or ())

    def prefix(self, mark: int, step: str) -> None:
        """Put `step` in front of what has been reported since `mark`."""
        if (report := self.report) and len(report) > mark:
            report[mark:] = [Change(action, step + path, detail) for action, path, detail in report[mark:]]

    def redirect_path(self, path: str) -> str:
        new = self.redirects.object_path(path) if self.redirects and path.startswith("/") else path
        if new != path:
            self.note("renamed", f"{path} is now {new}")
        return new

    def redirect_entry(self, enum: str, stored: str) -> str:
        """For an enum that is held as text."""
        scope, _, entry = stored.rpartition("::")
        if not self.redirects or not (scope or enum):
            return stored
        now = self.redirects.resolve("enum", FullName(name=scope or enum))
        new = (f"{now.name}::" if scope else "") + self.redirects.entry(now, entry)
        if new != stored:
            self.note("renamed", f"{stored} is now {new}")
        return new


_DEFAULT = Session()


def session_of(ar: Archive) -> Session:
    return ar.context if isinstance(ar.context, Session) else _DEFAULT


class ReportingKind(Kind[Any]):
    """A kind whose reading may add to the report, so that its place in an array has to be added too."""

    def read_many(self, ar: Reader, count: int) -> list[Any]:
        session, values = session_of(ar), []
        report = () if session.report is None else session.report
        for index in range(count):
            mark = len(report)
            try:
                values.append(self.read(ar))
            except Error as error:
                raise error.within(f"[{index}]") from None
            if len(report) > mark:
                session.prefix(mark, f"[{index}]")
        return values
