"""Every call that the page makes."""

import contextlib
import os
import warnings
from pathlib import Path
from typing import Any

import msgspec

from archives.containers.access import accessing
from archives.containers.address import SEPARATOR, SUFFIXES, mod_stem, split_address
from archives.errors import Error
from archives.io.files import naming
from archives.versions import Versions
from structops.core.paths import parse_path
from structops.documents.base import Document, FileData, counted
from structops.documents.opening import SAVE, description_of, open_document
from structops.tools.backups import backups_of, restore_backup
from structops.tools.diff.compare import changes_between
from structops.tools.diff.merge import merge
from structops.tools.folders import holds_files
from structops.tools.query.known_types import shown_type
from structops.tools.query.matching import Matcher
from structops.tools.salvage.recover import salvage
from structops.tools.schema.user_modules import load_mappings
from structops.tools.search.replace import ReplaceJob
from structops.tools.settings import settings_for
from structops.tools.sizes import measure
from structops.web import controls, reports, rows
from structops.web.calls import answer, call, writing
from structops.web.command import SHELL
from structops.web.edits import Add, Reapply, Remove, Replace, Set
from structops.web.grid import Grid, Progress, View, nearest_container
from structops.web.open_file import OpenFile
from structops.web.rows import Json
from structops.web.workspace import Given, Workspace


class Upload(msgspec.Struct):
    """A file that the user has chosen in the browser, which may be anywhere."""

    name: str
    data: bytes


class Api:
    def __init__(self, workspace: Workspace, start: str, advance: Progress) -> None:
        self._workspace, self._folder, self._start, self._advance = workspace, workspace.folder, start, advance

    def answer(self, name: str, body: bytes) -> Json:
        return answer(self, self._workspace, name, body)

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
            "command": self._workspace.command(file.name, made[-1][1].words, file.mod) if made else "",
            **more,
        }

    # Finding a file and opening it

    @call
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

    @call
    def listing(self, name: str, filter: str = "") -> Json:
        is_address = split_address(name) and self._folder.checked(name)
        with accessing(settings_for(name).get("aes_key") if is_address else None):
            return self._folder.listing(name, filter)

    @call
    def options(self, name: str) -> Json:
        return self._workspace.given_for(name)._asdict() | {"mappings": list(self._workspace.mappings)}

    @call
    def set_options(
        self, name: str, engine: str = "", encoding: str = "", usmap: Upload | str = "", key: str = ""
    ) -> None:
        if engine:
            Versions.of_engine(engine)
        if isinstance(usmap, Upload):
            with naming(usmap.name):
                self._workspace.mappings[usmap.name] = load_mappings(usmap.data)
            usmap = usmap.name
        self._workspace.give(name, Given(engine, encoding, usmap), key)

    @call
    def open(self, name: str) -> Json:
        """A file that has changed on disk is read again, unless that would lose edits."""
        file = self._workspace.files.get(name := self._folder.checked(name))
        with file.access() if file else contextlib.nullcontext():
            is_stale = file is not None and file.is_stale()
        if not file or (is_stale and not file.history.made):
            file, is_stale = self._workspace.open_afresh(name), False
        with file.access():
            main, notes = file.document.main(), file.original.notes()
            if main and file.options.usmap is not None and (problems := file.original.problems()):
                notes = [
                    *notes,
                    f"{problems[0]}. Check the mappings and the engine under Options.",
                ]
            return self._status(file, isStale=is_stale, notes=notes, main=main and main.path)

    # Looking at it

    @call
    def tree(self, file: OpenFile, opened: dict[str, int]) -> list[Json]:
        edited: set[str] = set()
        for edit, done in file.history.made:
            edited = edited | {done.path} if isinstance(edit, Set) else {done.path} if isinstance(edit, Add) else set()
        return rows.rows(file.tree, opened, edited)

    @call
    def place(self, file: OpenFile, path: str, offset: int = 0) -> Json:
        return rows.place(file.tree, path, offset)

    @call
    def info(self, file: OpenFile) -> Json:
        return reports.info(file.original)

    @call
    def search(self, file: OpenFile, text: str, mode: reports.SearchMode) -> Json:
        return reports.matches(file.document, text, mode)

    @call
    def container(self, file: OpenFile, path: str) -> str | None:
        return nearest_container(file.tree, path)

    @call
    def grid(self, file: OpenFile, path: str, view: View, start: int = 0) -> Json:
        file.grids = {path: file.grids.get(path) or Grid(path)}
        return file.grids[path].page(file.tree, view, start, self._advance)

    @call
    def csv(self, file: OpenFile, path: str, view: View) -> str:
        return (file.grids.get(path) or Grid(path)).csv(file.tree, view, self._advance)

    @call
    def sizes(self, file: OpenFile, path: str) -> Json:
        document = file.document.as_written()
        return reports.tiles(measure(document, document.root().find(parse_path(path)), 2, self._advance))

    @call
    def compare(self, file: OpenFile, other: str | list[Upload]) -> Json:
        """From the other file to this one, with its edits."""
        if isinstance(other, str):
            old = open_document(name := self._folder.checked(other), self._workspace.options_for(name))
        else:
            old = open_document(_file_data(other), file.options)
        return reports.changes(changes_between(old, file.document))

    # Editing it

    @call
    def control(self, file: OpenFile, path: str) -> Json:
        return controls.control(file.document, file.tree, file.tree.way_to(path)[-1].node)

    @call
    def absent(self, file: OpenFile, path: str) -> list[list[str]]:
        """The properties that a struct could have, with their types."""
        matcher = Matcher(file.document)
        missing = file.known.missing_at(matcher, matcher.at(parse_path(path)))
        return sorted([name, shown_type(one)] for name, one in missing)

    @call
    def edit(self, file: OpenFile, revision: str, edit: Set | Add | Remove | Replace) -> Json:
        position = file.tree.way_to(edit.path)[-1].position if isinstance(edit, Remove) else None
        done = file.apply(edit)
        if position is not None:  # A neighbour is selected, so that one press too many does not remove them all.
            left = file.tree.members(file.tree.way_to(done.path)[-1].node, max(0, position - 1), position + 1)
            done = done._replace(path=left[-1].node.path) if left else done
        return self._status(file, path=done.path, hasMoved=not isinstance(edit, Set) or done.path != edit.path)

    @call
    def undo(self, file: OpenFile, revision: str, redo: bool = False) -> Json:
        return self._status(file, path=file.undo(is_redo=redo), hasMoved=True)

    @call
    def discard(self, file: OpenFile, revision: str) -> None:
        self._workspace.close(file)

    @call
    def changes(self, file: OpenFile) -> Json:
        return reports.changes(file.changes()) | {"isStale": file.is_stale()}

    @call
    def preview_reapply(self, file: OpenFile, revision: str) -> Json:
        """What would come of moving the edits to the file as it is now."""
        newer = OpenFile(file.name, file.options, file.mod)
        merged = merge(file.original, file.document, newer.original)
        report = {"overwritten": reports.changes(merged.overwritten), "leftOut": reports.changes(merged.left_out)}
        newer.apply(Reapply(merged.edits))
        file.proposed = newer
        return report | {"count": len(merged.edits)}

    @call
    def reapply(self, file: OpenFile, revision: str) -> None:
        """Exactly what was shown, even if the file has changed once more. Saving will notice that."""
        if not file.proposed:
            raise Error("the edits have changed since the preview", hint="look at it again first")
        self._workspace.files[file.name] = file.proposed

    # Writing

    @writing
    def save(self, file: OpenFile, revision: str) -> Json:
        return self._saved(file, file.name, [file.name], file.save())

    @writing
    def save_as(self, file: OpenFile, revision: str, name: str, overwrite: bool = False) -> Json:
        target = self._folder.for_writing(name)
        if os.path.exists(target) and os.path.exists(file.name) and os.path.samefile(target, file.name):
            return self.save(file, revision)
        if os.path.lexists(target) and not overwrite:
            raise Error(f"{target} is there already", hint="choose another name, or let it be replaced")
        if target != file.name:
            self._workspace.refuse_unsaved(target)
        return self._saved(file, target, [target], file.save_as(target))

    @writing
    def save_as_mod(self, file: OpenFile, revision: str, name: str) -> Json:
        return self._saved(file, file.name, *file.save_as_mod(self._folder.for_writing(mod_stem(name), SUFFIXES)))

    def _saved(self, file: OpenFile, name: str, written: list[Any], backups: list[Path]) -> Json:
        self._workspace.close(file)
        return {"name": name, "written": _names(written), "backups": _names(backups)}

    @call
    def backups(self, name: str) -> list[Json]:
        found = () if split_address(name := self._folder.checked(name)) else backups_of(name)
        return [{"name": one.as_posix(), "size": one.stat().st_size, "time": one.stat().st_mtime} for one in found]

    @writing
    def restore(self, name: str, backup: str) -> list[str]:
        return _names(restore_backup(self._folder.checked(name), self._folder.checked(backup)))

    @call
    def preview_replace(self, file: OpenFile, edit: Replace) -> Json:
        return {"lines": reports.replacements({file.name: edit.run(file.scratch())})}

    @writing
    def replace_in_folder(self, name: str, edit: Replace, rename: bool, dry_run: bool) -> Json:
        """Every file is written at once, with a backup, or none is."""
        folder = self._folder.checked_throughout(name)
        self._workspace.refuse_unsaved(folder)
        job = ReplaceJob(edit.replacer(), (), rename_files=rename)
        job.on_disk([folder], self._read_whole, dry_run=dry_run, backup=True, advance=self._advance)
        return {
            "lines": reports.replacements(job.files),
            "renamed": [_names(pair) for pair in job.renamed.items()],
            "notRenamed": job.to_rename,
            "skipped": job.skipped,
            "backups": _names(job.backups),
            "command": self._workspace.command(folder, edit.words() + ["--rename-files"] * rename),
        }

    def _read_whole(self, path: Path) -> tuple[Document, Any]:
        document = open_document(path, self._workspace.options_for(str(path)))
        for note in document.notes():
            warnings.warn(f"{path}: {note}", stacklevel=1)
        return document, document.root()

    @writing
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


def _file_data(uploads: list[Upload]) -> FileData:
    parts = {Path(one.name).suffix.lower(): one for one in uploads}
    if len(main := [one for one in uploads if one is not parts.get(".uexp")]) != 1:
        raise Error("choose one file, or a package together with its .uexp")
    return FileData(main[0].data, main[0].name, None, {suffix: one.data for suffix, one in parts.items()})


def _names(paths: Any) -> list[str]:
    return [Path(os.path.relpath(path)).as_posix() for path in paths]
