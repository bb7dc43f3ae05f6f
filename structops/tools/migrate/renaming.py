"""Applying redirects to properties that were read with no class, and to those that their arrays of bytes hold."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from archives.errors import within
from archives.memory import Reader
from archives.save_header import MAGIC, SaveHeader
from structops.core.bag import Bag, make_bag, replace_contents, shape_of, stored_values
from structops.core.catalog import ROOT, StructInfo
from structops.core.node import Node
from structops.core.shape import Shape
from structops.core.tagged_struct import kind_of_bag
from structops.core.tags.reader import read_tagged
from structops.core.tags.tag import Tag
from structops.core.tags.writer import write_tagged
from structops.core.type_name import CONTAINERS, TypeName
from structops.kinds.embedded import Embedded, UnpackBudget
from structops.redirects import FullName, Redirects, renamed_properties
from structops.reflection.schema import Schema
from structops.reflection.session import Session
from structops.tools.migrate.byte_arrays import byte_arrays

# Only a redirect that names no owner applies to a property of this.
UNKNOWN_OWNER = "?"


class TagRenamer:
    """It renames tags, enum entries and paths. `of_struct` gives a struct's present name, and then its parents'."""

    def __init__(
        self,
        redirects: Redirects,
        session: Session,
        declared: Iterable[Schema] = (),
        of_struct: Callable[[str], list[FullName]] | None = None,
    ) -> None:
        self._redirects = redirects
        self._session = session
        self._declared = {(schema.name.lower(), schema.is_object): schema for schema in declared}
        self._of_struct = of_struct or (lambda name: [redirects.resolve("struct", FullName(name=name))])
        # The label of the class whose properties are being renamed, and its lineage. Two classes may share a label.
        self._class: tuple[str, tuple[FullName, ...]] | None = None
        self._renames_properties = bool(renamed_properties(redirects))
        self._tags: dict[object, tuple[Tag, list[str]]] = {}
        self._budget = UnpackBudget()

    def renamed_object(self, bag: Bag, class_path: str) -> Bag:
        """With what its arrays of bytes hold, which are changed in place."""
        for node, beside in byte_arrays(Node(kind_of_bag(bag), bag)):
            self.rename_inside(node, beside)
        name = self._redirects.resolve("class", FullName.parse(class_path)) if class_path else None
        with self._of_class(bag, [name or FullName(name=UNKNOWN_OWNER)]):
            return self._rewritten(bag, shape_of(bag).layout, is_tagged=True)

    def rename_inside(self, node: Node, class_path: str) -> None:
        found = self._budget.embedded(node.kind, node.value, node.steps) if self._redirects else None
        if not found or not isinstance(bag := (old := found[1]).value, Bag) or not isinstance(node.value, bytearray):
            return
        head, mark = old.head, self._session.mark
        with within(node.steps):
            if head.startswith(MAGIC):
                header = SaveHeader().serialize(ar := Reader(head))
                class_path = header.save_class or ""
                if (now := self.renamed_header(header)) != header:
                    now.serialize(writer := old.site.catalog.writer())
                    head = bytes(writer) + head[ar.pos :]
            bag = self.renamed_object(bag, class_path)
            if self._session.mark > mark:
                write_tagged(writer := shape_of(bag).layout.catalog.writer(), shape_of(bag), stored_values(bag))
                new = Embedded(old.site, old.packing, old.is_counted, head + bytes(writer), None, None, old.tail)
                node.value[:] = new.encode()
        self._session.prefix(mark, node.steps)

    def renamed_header(self, header: SaveHeader) -> SaveHeader:
        old = FullName.parse(header.save_class or "")
        if not header.save_class or (now := self._redirects.resolve("class", old)) == old:
            return header
        path = str(now) if old.package else now.name
        self._session.note("renamed", f"the class {header.save_class} is now {path}")
        return header._replace(save_class=path)

    @contextlib.contextmanager
    def _of_class(self, bag: Bag, lineage: list[FullName]) -> Iterator[None]:
        label = shape_of(bag).layout.label
        self._class = "" if label == ROOT else label, tuple(lineage)
        try:
            yield
        finally:
            self._class = None

    def _rewritten(self, bag: Bag, layout: StructInfo, *, is_tagged: bool) -> Bag:
        """Tags are renamed as they are written, and values as they are read."""
        if is_tagged and self._renames_properties:
            self._settle_collisions(bag)
        writer = layout.catalog.writer()
        writer.retag = self._retag if is_tagged else None
        write_tagged(writer, shape_of(bag), stored_values(bag))
        ar = Reader(bytes(writer), writer.versions)
        ar.context = self._session
        return make_bag(*read_tagged(ar, layout))

    def _settle_collisions(self, root: Bag) -> None:
        """Of two tags with one name, the engine keeps the later."""
        for node in list(Node(kind_of_bag(root), root).walk()):
            if not isinstance(bag := node.value, Bag):
                continue
            tags = shape_of(bag).tags
            keys = [(self._renamed_tag(tag)[0].name.lower(), tag.slot) for tag in tags]
            last = dict(zip(keys, tags, strict=True))
            lost = {at for at, key in enumerate(keys) if last[key].name.lower() != tags[at].name.lower()}
            for at in sorted(lost):
                both, mark = f"{tags[at].name} and {last[keys[at]].name}", self._session.mark
                with within(node.steps):
                    cause = f"after the redirects, {both} would both be {self._renamed_tag(tags[at])[0].name}"
                    self._session.lose(cause, hint="remove one first")
                self._session.prefix(mark, node.steps)
            if lost:
                kept = [value for at, value in enumerate(stored_values(bag)) if at not in lost]
                shape = Shape(shape_of(bag).layout, tuple(tag for at, tag in enumerate(tags) if at not in lost))
                replace_contents(bag, shape, kept)

    def _retag(self, tag: Tag) -> Tag:
        new, notes = self._renamed_tag(tag)
        for note in notes:
            self._session.note("renamed", note)
        return new

    def _renamed_tag(self, tag: Tag) -> tuple[Tag, list[str]]:
        if (key := (tag, self._class)) not in self._tags:
            site, notes = tag.kind.site, list[str]()
            owner = site.label.rpartition(f".{site.name}")[0]
            is_class = self._class is not None and owner == self._class[0]
            lineage = self._class[1] if self._class and is_class else self._of_struct(owner or UNKNOWN_OWNER)
            names = (self._redirects.property_name(FullName("", one.name, tag.name), is_class) for one in lineage)
            name = next((name for name in names if name != tag.name), tag.name)
            # A load has given it to the field that has this name again.
            owners = (self._declared.get((one.name.lower(), is_class)) for one in lineage)
            name = tag.name if any(one and one.has_field(tag.name) for one in owners) else name
            fields = tag.fields._replace(name=name, type=self._type(tag.fields.type))
            notes += [f"{owner}.{tag.name} is now {name}"] if name != tag.name else []
            notes += [f"{tag.fields.type} is now {fields.type}"] if fields.type != tag.fields.type else []
            self._tags[key] = Tag(fields, tag.kind) if notes else tag, notes
        return self._tags[key]

    def _type(self, old: TypeName) -> TypeName:
        if old.name in CONTAINERS:
            return old.of(*map(self._type, old.params))
        if not old.params:
            return old
        named = old.param(0)
        now = self._redirects.resolve(
            "struct" if old.name == "StructProperty" else "enum", FullName(named.param(0).name, "", named.name)
        )
        return old.of(TypeName(now.name, (TypeName(now.package),) if named.params else ()), *old.params[1:])
