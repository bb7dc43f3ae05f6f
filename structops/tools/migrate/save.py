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
from structops.redirects import FullName, Redirects, joined
from structops.reflection.schema import Schema
from structops.reflection.session import Change, Session
from structops.runtime.hints import hints_for
from structops.saves.frame import Frame
from structops.saves.save import as_ordinary, envelope_of, make_save, read_save
from structops.saves.typed import OtherClassError, load_object, save_game
from structops.tools.migrate.renaming import TagRenamer
from structops.tools.migrate.unknown_values import UnknownValue, unknown_values
from structops.tools.migrate.unreachable import Unreachable, declared_schemas


class SaveMigration:
    """Its methods give the new bytes, or the old ones if something was not reached and it is not lenient."""

    def __init__(
        self,
        redirects: Redirects | None,
        engine: str | None,
        types: Mapping[str, str],
        lenient: bool,
        schemas: dict[type, list[Schema]],
    ) -> None:
        """`schemas` has, for each class that a save has been of, all those that the save may hold. It is added to."""
        self._schemas = schemas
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
        lenient, save = self._lenient, read_save(data)
        cls, envelope = self._class_of(declared, save.header.save_class or ""), envelope_of(as_ordinary(save))
        del save
        loading = Session.for_loading(cls, self._redirects or None, lenient, self.report)
        obj = load_object(cls, envelope, loading)
        loading.finish(self.report)
        session = loading._replace(report=[])
        unreachable = self._unreachable(self._schemas_for(cls, declared), session, obj.__origin__.frame, obj.__schema__)
        unknown = unknown_values(obj, drop=drop_unknown, prefilter=unreachable.prefilter)
        self.unknown = [one._replace(path=one.path.removeprefix(".")) for one in unknown]
        unreachable.in_loaded(obj)
        if not self._may_write(session):
            return data
        file = io.BytesIO()
        save_game(obj, file, engine=self._engine, types=self._types, lenient=lenient, report=self.report)
        return file.getvalue()

    def _schemas_for(self, cls: type, declared: type | ModuleType) -> list[Schema]:
        """The objects in an array of bytes are of classes that no field leads to."""
        if cls not in self._schemas:
            module = sys.modules.get(cls.__module__) if isinstance(declared, type) else declared
            is_listed = module and (module is declared or vars(module).get(cls.__name__) is cls)
            self._schemas[cls] = declared_schemas(cls, module) if module and is_listed else declared_schemas(cls)
        return self._schemas[cls]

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

    def _class_of(self, declared: type | ModuleType, stated: str) -> Any:
        if isinstance(declared, type) and issubclass(declared, Object):
            return declared
        for cls in reachable_types(declared):
            if issubclass(cls, Object):
                redirects = joined(cls.__schema__.redirects, self._redirects) or self._redirects
                if redirects.resolve("class", FullName.parse(stated)).name.lower() == cls.__schema__.name.lower():
                    return cls
        raise OtherClassError(f"the save's class {quote(stated)} is not declared")
