"""Migrating one save: through its declared class, or with none by redirects and for another engine alone."""

import io
import sys
from collections.abc import Mapping
from types import ModuleType
from typing import Any

from archives.errors import quote
from archives.versions import Versions
from structops.classes.base import Object
from structops.classes.introspection import reachable_types
from structops.core.node import Node
from structops.core.tagged_struct import kind_of_bag
from structops.documents.base import FileData, OpenOptions
from structops.documents.save import SaveDocument
from structops.redirects import FullName, Redirects
from structops.reflection.schema import Schema
from structops.reflection.session import Change, Session
from structops.runtime.hints import hints_for
from structops.saves.frame import Frame
from structops.saves.save import envelope_of, make_save, read_save
from structops.saves.typed import OtherClassError, load_game, save_game
from structops.tools.migrate.renaming import TagRenamer
from structops.tools.migrate.unknown_values import UnknownValue, unknown_values
from structops.tools.migrate.unreachable import Unreachable, declared_schemas


class SaveMigration:
    """Its methods give the new bytes, or the old ones if something was not reached and it is not lenient."""

    def __init__(
        self, redirects: Redirects | None, engine: str | None, types: Mapping[str, str], lenient: bool
    ) -> None:
        self._redirects = redirects or Redirects()
        self._engine, self._types, self._lenient = engine, types, lenient
        self.report: list[Change] = []
        # The values that no field takes.
        self.unknown: list[UnknownValue] = []

    def undeclared(self, data: bytes) -> bytes:
        save = SaveDocument.open(FileData(data), OpenOptions(game_hints=hints_for)).file
        session = Session(redirects=self._redirects or None, lenient=self._lenient, report=[])
        envelope, header = envelope_of(save), save.header
        if self._redirects:
            if envelope.frame.layout:
                raise OtherClassError(f"redirects do not apply to a save in the layout of {envelope.frame.layout.name}")
            renamer = TagRenamer(self._redirects, session)
            properties = renamer.renamed_object(save, header.save_class or "")
            frame = envelope.frame._replace(header=renamer.renamed_header(header))
            save = make_save(properties, envelope._replace(frame=frame)) if session.report else save
        unreachable = self._unreachable([], session, envelope.frame)
        unreachable.after_redirects(Node(kind_of_bag(save), save), save.header.save_class or "", is_object=True)
        if not self._may_write(session):
            return data
        if self._engine:
            save = save.for_engine(self._engine, types=self._types, lenient=self._lenient, report=self.report)
        save.write(file := io.BytesIO())
        return file.getvalue()

    def declared(self, declared: type | ModuleType, data: bytes, drop_unknown: bool) -> bytes:
        lenient, cls = self._lenient, self._class_of(declared, data)
        obj = load_game(cls, data, redirects=self._redirects or None, lenient=lenient, report=self.report)
        # The objects in an array of bytes are of classes that no field leads to.
        module = sys.modules.get(cls.__module__) if isinstance(declared, type) else declared
        is_listed = module and (module is declared or vars(module).get(cls.__name__) is cls)
        schemas = declared_schemas(cls, module) if module and is_listed else declared_schemas(cls)
        session = Session.for_loading(cls, self._redirects, lenient, [])
        unreachable = self._unreachable(schemas, session, obj.__origin__.frame, obj.__schema__)
        if not unreachable.has_nothing_in(obj):
            unknown = unknown_values(obj, drop=drop_unknown)
            self.unknown = [one._replace(path=one.path.removeprefix(".")) for one in unknown]
            unreachable.in_loaded(obj)
        if not self._may_write(session):
            return data
        file = io.BytesIO()
        save_game(obj, file, engine=self._engine, types=self._types, lenient=lenient, report=self.report)
        return file.getvalue()

    def _unreachable(
        self, schemas: list[Schema], session: Session, frame: Frame, root: Schema | None = None
    ) -> Unreachable:
        versions, target = frame.header.versions(), Versions.of_engine(self._engine) if self._engine else None
        if target and (target.engine[:2] == frame.header.engine[:2] or target.layout == versions.layout):
            target = None
        unreachable = Unreachable(schemas, session.redirects or Redirects(), session, versions, target, root)
        for name, data in (("(preamble)", frame.preamble), ("(trailer)", frame.trailer)):
            unreachable.in_bytes(data, name, "migrate what the class's own Serialize writes in the game")
        return unreachable

    def _may_write(self, session: Session) -> bool:
        session._replace(report=list(dict.fromkeys(session.report or ()))).finish(self.report)
        return self._lenient or all(change.action != "unreached" for change in self.report)

    def _class_of(self, declared: type | ModuleType, data: bytes) -> Any:
        if isinstance(declared, type) and issubclass(declared, Object):
            return declared
        stated = read_save(data).header.save_class or ""
        for cls in reachable_types(declared):
            if issubclass(cls, Object):
                redirects = (cls.__schema__.redirects or Redirects()) | self._redirects
                if redirects.resolve("class", FullName.parse(stated)).name.lower() == cls.__schema__.name.lower():
                    return cls
        raise OtherClassError(f"the save's class {quote(stated)} is not declared")
