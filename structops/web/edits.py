"""The edits that the page can ask for. Each is kept, so that it can be made again after an undo."""

import re
from typing import Any, Literal, NamedTuple, cast

import msgspec

from archives.errors import Error
from archives.guid import Guid
from archives.io.json_text import dump_json
from structops.core.bag import checked
from structops.core.kind import Kind
from structops.core.node import Node
from structops.core.paths import Step, parse_path
from structops.core.type_name import TypeName
from structops.documents.base import Document
from structops.kinds.maps import Map
from structops.tools.diff import patch_format
from structops.tools.diff.patch import apply_edits
from structops.tools.edit import value_from_text
from structops.tools.query import edits
from structops.tools.query.known_types import KnownTypes
from structops.tools.query.matching import Matcher
from structops.tools.query.places import Place
from structops.tools.query.storing import store
from structops.tools.search.replace_values import ValueReplacer
from structops.tools.search.replacers import Replacer, replacer_for
from structops.web.command import assignment

# Of a static array.
_SLOT = re.compile(r"\w*\[[0-9]+\]")


class Done(NamedTuple):
    # Where to look at the result.
    path: str
    # The verb that does the same, and what it is given after the file. Empty if no verb does.
    words: list[str]
    is_change: bool = True


class Action(msgspec.Struct, tag_field="op", tag=str.lower, forbid_unknown_fields=True):
    def apply(self, document: Document, known: KnownTypes) -> Done:
        """After an error, the document may be half changed."""
        raise NotImplementedError


class Set(Action):
    path: str
    # As for the `set` verb: JSON, or bare text.
    text: str

    def apply(self, document: Document, known: KnownTypes) -> Done:
        matcher = Matcher(document)
        [done] = edits.set_all([matcher.at(parse_path(self.path))], lambda kind: value_from_text(self.text, kind))
        store(matcher.root)
        edits.check_entries(document, [done])
        return Done(
            re.sub(r"\]\.key\Z", "].value", self.path), ["set", assignment(self.path, self.text)], done.is_change
        )


class Remove(Action):
    path: str

    def apply(self, document: Document, known: KnownTypes) -> Done:
        matcher = Matcher(document)
        edits.remove_all([place := matcher.at(parse_path(self.path))])
        store(matcher.root)
        return Done(next(place.ancestors()).node.path, ["set", "--remove", assignment(self.path)])


class Add(Action):
    # What is added to.
    path: str
    # A property's name, a key or a position.
    step: str | int
    # With neither this nor `like`, the new value is its type's default.
    text: str = ""
    type: str = ""
    # The path of a value to copy.
    like: str = ""

    def apply(self, document: Document, known: KnownTypes) -> Done:
        matcher = Matcher(document)
        place, step = matcher.at(parse_path(self.path)), self.step
        if isinstance(step, str) and _SLOT.fullmatch(step) and not isinstance(place.value, Map):
            *way, slot = parse_path(step)
            place, step = matcher.at(way, place), cast(int, slot)
        model = matcher.at(parse_path(self.like)).node if self.like else None
        owner = place.inside(matcher.budget) if isinstance(step, str) else place
        if not (model or self.type):
            known.missing_at(matcher, place)  # Much quicker than the whole file, which is searched next.
        name, type_name = self._prepared(owner, step, model, known)

        def make(kind: Kind[Any]) -> Any:
            if model:
                return checked(model.kind, model.value)
            return value_from_text(self.text, kind) if self.text else kind.default()

        new = edits.add_to(matcher, place, name, make, type_name).new
        assert new
        store(matcher.root)
        text = self.text or dump_json(new.to_json())
        return Done(new.path, ["set", "--add", assignment(new.path, text, str(type_name or ""))])

    def _prepared(
        self, owner: Place, step: Step, model: Node | None, known: KnownTypes
    ) -> tuple[Step, TypeName | None]:
        if step == "":
            raise Error("give it a name")
        if model:
            return step, model.kind.type if owner.bag is not None else None
        return known.prepare(owner, step, TypeName.parse(self.type) if self.type else None, self.text)


class Replace(Action):
    sort: Literal["guid", "string", "name"]
    old: str
    new: str
    partial: bool = False

    def replacer(self) -> Replacer:
        pair = (Guid(self.old), Guid(self.new)) if self.sort == "guid" else (self.old, self.new)
        return replacer_for(*pair, names=self.sort == "name", partial=self.partial)

    def run(self, document: Document) -> ValueReplacer:
        return ValueReplacer(self.replacer(), ()).run(document, document.root())

    def words(self) -> list[str]:
        return ["replace", f"--{self.sort}", self.old, self.new, *["--partial"] * self.partial]

    def apply(self, document: Document, known: KnownTypes) -> Done:
        return Done("", self.words(), bool(self.run(document).changed))


class Reapply(Action):
    """All the edits that were made to an older version of the file."""

    changes: list[patch_format.Edit]

    def apply(self, document: Document, known: KnownTypes) -> Done:
        apply_edits(document, self.changes)
        return Done("", [], bool(self.changes))
