"""Every call that the page makes. A call's JSON is checked against its method's annotations."""

import contextlib
import functools
import inspect
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from archives.containers.access import accessing
from archives.containers.address import SEPARATOR, SUFFIXES, mod_stem, split_address
from archives.containers.cipher import parse_keys
from archives.errors import Error, explain, printable
from archives.io.files import naming
from archives.io.json_text import load_json
from archives.versions import Versions
from structops.core.paths import parse_path
from structops.documents.base import Document, FileData, OpenOptions, counted
from structops.documents.opening import SAVE, description_of, open_document, option_wanted
from structops.tools.backups import backups_of, restore_backup
from structops.tools.diff.merge import changes_between, merge
from structops.tools.folders import holds_files
from structops.tools.query.known_types import shown_type
from structops.tools.query.matching import Matcher
from structops.tools.salvage.recover import salvage
from structops.tools.schema.user_modules import load_mappings
from structops.tools.search.replace import ReplaceJob
from structops.tools.settings import may_need_mappings, settings_for, with_settings
from structops.tools.sizes import measure
from structops.web import controls, reports, rows
from structops.web.command import SHELL, command_line
from structops.web.edits import Add, Patch, Remove, Replace, Set
from structops.web.folder import Folder
from structops.web.grid import Grid, Progress, View, nearest_container
from structops.web.open_file import ChangedError, OpenFile
from structops.web.rows import Json

F = TypeVar("F", bound=Callable[..., Any])
CALLS: dict[str, Callable[..., Any]] = {}
WRITING: set[str] = set()


def _call(method: F) -> F:
    CALLS[method.__name__] = method
    return method


def _writing(method: F) -> F:
    WRITING.add(method.__name__)
    return _call(method)


@functools.cache
def _arguments_of(method: Callable[..., Any]) -> type[msgspec.Struct]:
    """The page names an open file, and the method gets the file itself."""
    fields: list[Any] = [
        (name, str if one.annotation is OpenFile else one.annotation, *[one.default] * (one.default is not one.empty))
        for name, one in list(inspect.signature(method).parameters.items())[1:]
    ]
    return msgspec.defstruct("Arguments", fields, forbid_unknown_fields=True)


class Upload(msgspec.Struct):
    """A file that the user has chosen in the browser, which may be anywhere."""

    name: str
    data: bytes


class Api:
    def __init__(
        self, folder: Folder, start: str, options: OpenOptions, flags: dict[str, str], advance: Progress
    ) -> None:
        """`flags` spell the options for a command line."""
        self._folder, self._start, self._options, self._advance = folder, start, options, advance
        self._flags = flags
        self._files: dict[str, OpenFile] = {}
        # For a container's file, the mod that it was last saved to.
        self._mods: dict[str, str] = {}

    @property
    def unsaved(self) -> list[str]:
        return [name for name, file in self._files.items() if file.history.made]

    def answer(self, name: str, body: bytes) -> Json:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            try:
                answer = {"result": self._run(CALLS[name], body)}
            except (Error, OSError, MemoryError, msgspec.ValidationError) as error:
                answer = _refusal(error)
            except BaseException as error:
                for file in self._files.values():
                    file.recover()
                if not isinstance(error, Exception):
                    raise
                answer = {"error": printable(f"structops has a fault: {type(error).__name__}: {error}")}
        notes = dict.fromkeys(printable(str(one.message)) for one in caught if issubclass(one.category, UserWarning))
        return answer | {"notes": list(notes), "unsaved": self.unsaved}

    def _run(self, method: Callable[..., Any], body: bytes) -> Any:
        given = msgspec.structs.asdict(msgspec.convert(load_json(body), _arguments_of(method)))
        with contextlib.ExitStack() as stack:
            stack.enter_context(accessing(self._options.aes_key))
            if "file" in given:
                given["file"] = file = self._opened(given["file"])
                stack.enter_context(file.access())
                if given.get("revision", file.history.revision) != file.history.revision:
                    raise Error("it has been changed in another tab, or opened again", hint="look at it again first")
            return method(self, **given)

    def _options_for(self, name: str) -> OpenOptions:
        return with_settings(name, self._options, with_mappings=may_need_mappings(name))

    def _opened(self, name: str) -> OpenFile:
        name = self._folder.checked(name)
        return self._files.get(name) or self._open_afresh(name)

    def _open_afresh(self, name: str) -> OpenFile:
        """Only files with edits stay in memory."""
        file = OpenFile(name, self._options_for(name), self._mods.get(name))
        self._files = {key: one for key, one in self._files.items() if one.history.made} | {name: file}
        return file

    def _status(self, file: OpenFile, **more: object) -> Json:
        made, undone, revision = file.history
        return {
            "name": file.name,
            "description": description_of(file.original),
            "isSave": description_of(file.original) == SAVE,
            "isReadOnly": file.is_read_only,
            "mod": file.mod,
            "edits": len(made),
            "canRedo": bool(undone),
            "revision": revision,
            "command": self._command(file.name, made[-1][1].words, file.mod) if made else "",
            **more,
        }

    def _command(self, name: str, words: list[str], mod: str | None = None) -> str:
        flags = dict(self._flags)
        if split_address(name):
            flags["--mod"] = os.path.abspath(mod) if mod else "MyMod_P"
        path, separator, entry = name.partition(SEPARATOR)
        more = [word for pair in flags.items() for word in pair if separator or pair[0] != "--aes-key"]
        return command_line([words[0], os.path.abspath(path) + separator + entry, *words[1:], *more]) if words else ""

    # Finding a file and opening it

    @_call
    def start(self) -> Json:
        folder = self._folder
        return {
            "folder": folder.path.name or str(folder.path),
            "isWhole": folder.is_whole,
            "start": self._start,
            "isFile": self._is_file(self._start),
            "shell": SHELL,
        }

    def _is_file(self, name: str) -> bool:
        try:
            with accessing(settings_for(name).get("aes_key")):
                return not (name.endswith(SEPARATOR) or holds_files(name))
        except Error:  # Opening it will say why.
            return True

    @_call
    def listing(self, name: str, filter: str = "") -> Json:
        is_address = split_address(name) and self._folder.checked(name)
        with accessing(settings_for(name).get("aes_key") if is_address else None):
            return self._folder.listing(name, filter)

    @_call
    def options(self, engine: str = "", key: str = "", encoding: str = "", usmap: Upload | None = None) -> None:
        """For every file that is opened from now on. What is left empty stays as it was."""
        given: dict[str, Any] = {"engine": engine and Versions.of_engine(engine) and engine, "encoding": encoding}
        given["aes_key"] = key and (*parse_keys(self._options.aes_key), *parse_keys(key))
        with naming(usmap.name if usmap else None):
            given["usmap"] = usmap and load_mappings(usmap.data)
        self._options = self._options._replace(**{name: value for name, value in given.items() if value})
        flags = {
            "--engine": engine,
            "--encoding": encoding,
            "--aes-key": key and "KEY",
            "--usmap": usmap and usmap.name,
        }
        self._flags |= {flag: value for flag, value in flags.items() if value}
        self._files = {name: file for name, file in self._files.items() if file.history.made}

    @_call
    def open(self, name: str, discard: bool = False) -> Json:
        """A file that has changed on disk is read again, unless that would lose edits."""
        file = self._files.get(name := self._folder.checked(name))
        with file.access() if file else contextlib.nullcontext():
            is_stale = file is not None and file.is_stale()
        if not file or discard or (is_stale and not file.history.made):
            file, is_stale = self._open_afresh(name), False
        with file.access():
            main = file.document.main()
            return self._status(file, isStale=is_stale, notes=file.original.notes(), main=main and main.path)

    # Looking at it

    @_call
    def tree(self, file: OpenFile, opened: dict[str, int]) -> list[Json]:
        edited: set[str] = set()
        for edit, done in file.history.made:
            edited = edited | {done.path} if isinstance(edit, Set) else {done.path} if isinstance(edit, Add) else set()
        return rows.rows(file.tree, opened, edited)

    @_call
    def place(self, file: OpenFile, path: str, offset: int = 0) -> Json:
        return rows.place(file.tree, path, offset)

    @_call
    def info(self, file: OpenFile) -> Json:
        return reports.info(file.original)

    @_call
    def search(self, file: OpenFile, text: str, mode: reports.SearchMode) -> Json:
        return reports.matches(file.document, text, mode)

    @_call
    def container(self, file: OpenFile, path: str) -> str | None:
        return nearest_container(file.tree, path)

    @_call
    def grid(self, file: OpenFile, path: str, view: View, start: int = 0) -> Json:
        file.grids = {path: file.grids.get(path) or Grid(path)}
        return file.grids[path].page(file.tree, view, start, self._advance)

    @_call
    def csv(self, file: OpenFile, path: str, view: View) -> str:
        return (file.grids.get(path) or Grid(path)).csv(file.tree, view, self._advance)

    @_call
    def sizes(self, file: OpenFile, path: str) -> Json:
        document = file.document.as_written()
        return reports.tiles(measure(document, document.root().find(parse_path(path)), 2, self._advance))

    @_call
    def compare(self, file: OpenFile, other: str | list[Upload]) -> Json:
        """From the other file to this one, with its edits."""
        if isinstance(other, str):
            old = open_document(name := self._folder.checked(other), self._options_for(name))
        else:
            old = open_document(_file_data(other), file.options)
        return reports.changes(changes_between(old, file.document))

    # Editing it

    @_call
    def control(self, file: OpenFile, path: str) -> Json:
        return controls.control(file.document, file.tree, file.tree.way_to(path)[-1].node)

    @_call
    def absent(self, file: OpenFile, path: str) -> list[list[str]]:
        """The properties that a struct could have, with their types."""
        matcher = Matcher(file.document)
        bag = matcher.at(parse_path(path)).inside(matcher.budget).bag
        return [] if bag is None else sorted([name, shown_type(one)] for name, one in file.known.missing_from(bag))

    @_call
    def edit(self, file: OpenFile, revision: int, edit: Set | Add | Remove | Replace) -> Json:
        done = file.apply(edit)
        return self._status(file, path=done.path, hasMoved=not isinstance(edit, Set))

    @_call
    def undo(self, file: OpenFile, redo: bool = False) -> Json:
        return self._status(file, path=file.undo(is_redo=redo), hasMoved=True)

    @_call
    def changes(self, file: OpenFile) -> Json:
        return reports.changes(file.changes()) | {"isStale": file.is_stale()}

    @_call
    def reapply(self, file: OpenFile, revision: int, dry_run: bool) -> Json:
        """Move the edits to the file as it is now. Nothing is written."""
        newer = OpenFile(file.name, file.options, file.mod)
        merged = merge(file.original, file.document, newer.original)
        report = {"overwritten": reports.changes(merged.overwritten), "leftOut": reports.changes(merged.left_out)}
        newer.apply(Patch(merged.edits))
        if not dry_run:
            self._files[file.name] = newer
        return report | {"count": len(merged.edits)}

    # Writing

    @_writing
    def save(self, file: OpenFile, revision: int) -> Json:
        return self._saved(file, file.name, [file.name], file.save())

    @_writing
    def save_as(self, file: OpenFile, revision: int, name: str, overwrite: bool = False) -> Json:
        target = self._folder.for_writing(name)
        if os.path.exists(target) and os.path.exists(file.name) and os.path.samefile(target, file.name):
            return self.save(file, revision)
        if os.path.lexists(target) and not overwrite:
            raise Error(f"{target} is there already", hint="choose another name, or let it be replaced")
        return self._saved(file, target, [target], file.save_as(target))

    @_writing
    def save_as_mod(self, file: OpenFile, revision: int, name: str) -> Json:
        return self._saved(file, file.name, *file.save_as_mod(self._folder.for_writing(mod_stem(name), SUFFIXES)))

    def _saved(self, file: OpenFile, name: str, written: list[Any], backups: list[Path]) -> Json:
        del self._files[file.name]
        if file.mod:
            self._mods[file.name] = file.mod
        return {"name": name, "written": _names(written), "backups": _names(backups)}

    @_call
    def backups(self, name: str) -> list[Json]:
        found = () if split_address(name := self._folder.checked(name)) else backups_of(name)
        return [{"name": one.as_posix(), "size": one.stat().st_size, "time": one.stat().st_mtime} for one in found]

    @_writing
    def restore(self, name: str, backup: str) -> list[str]:
        return _names(restore_backup(self._folder.checked(name), self._folder.checked(backup)))

    @_call
    def preview_replace(self, file: OpenFile, edit: Replace) -> Json:
        return {"lines": reports.replacements({file.name: edit.run(file.scratch())})}

    @_writing
    def replace_in_folder(self, name: str, edit: Replace, rename: bool, dry_run: bool) -> Json:
        """Every file is written at once, with a backup, or none is."""
        folder = self._folder.checked_throughout(name)
        if waiting := [one for one in self.unsaved if Path(one).is_relative_to(folder)]:
            raise Error(f"{waiting[0]} has unsaved edits", hint="save or discard them first")
        job = ReplaceJob(edit.replacer(), (), rename_files=rename)
        job.on_disk([folder], self._read_whole, dry_run=dry_run, backup=True, advance=self._advance)
        return {
            "lines": reports.replacements(job.files),
            "renamed": [_names(pair) for pair in job.renamed.items()],
            "notRenamed": job.to_rename,
            "skipped": job.skipped,
            "command": self._command(folder, edit.words() + ["--rename-files"] * rename),
        }

    def _read_whole(self, path: Path) -> tuple[Document, Any]:
        document = open_document(path, self._options_for(str(path)))
        for note in document.notes():
            warnings.warn(f"{path}: {note}", stacklevel=1)
        return document, document.root()

    @_writing
    def salvage(self, name: str, like: str, output: str) -> Json:
        """What the damage has taken comes from the older save `like`. With no `output`, nothing is written."""
        model = self._folder.checked(like) if like else None
        found = salvage(self._folder.checked(name), like=model, fill=bool(like), progress=self._advance)
        if output:
            if os.path.lexists(output := self._folder.for_writing(output)):
                raise Error(f"{output} is there already", hint="choose another name")
            found.save.write(output)
        groups = {"Lost": found.losses, "Repaired": found.repairs, "In doubt": found.doubts}
        kept = counted(len(found.save), "top-level property", "top-level properties")
        return {
            "groups": [[title, list(map(str, group))] for title, group in groups.items()],
            "kept": kept,
            "name": output,
        }


def _refusal(error: Exception) -> Json:
    if not isinstance(error, Error):
        return {"error": explain(error)}
    if wanted := option_wanted(error):  # The page has a field for it, so the command line's flag is no help.
        error.hint = "; ".join(part for part in (error.hint or "").split("; ") if "--" not in part)
    brief = printable(error.cause + f" ({error.hint})" * bool(error.hint))
    return {"error": str(error), "brief": brief, "needs": "reapply" if isinstance(error, ChangedError) else wanted}


def _file_data(uploads: list[Upload]) -> FileData:
    parts = {Path(one.name).suffix.lower(): one for one in uploads}
    if len(main := [one for one in uploads if one is not parts.get(".uexp")]) != 1:
        raise Error("choose one file, or a package together with its .uexp")
    return FileData(main[0].data, main[0].name, None, {suffix: one.data for suffix, one in parts.items()})


def _names(paths: Any) -> list[str]:
    return [Path(os.path.relpath(path)).as_posix() for path in paths]
