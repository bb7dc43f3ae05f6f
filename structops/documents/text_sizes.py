"""The bytes that each value of an ini file or of T3D text takes: its lines, or its part of a line."""

from collections.abc import Iterable, Mapping

from structops.config.ini_file import Section, Sections
from structops.core.paths import Step
from structops.t3d.syntax import lines_of
from structops.t3d.t3d_file import ObjectFields, Objects
from structops.textfiles.containers import container_of
from structops.textfiles.lookup import Key, Place
from structops.textfiles.syntax import Cell, Line
from structops.textfiles.text_form import TextForm


class TextSizes:
    """For a file that is not edited meanwhile."""

    def __init__(self, root: Sections | Objects, form: TextForm) -> None:
        self._root, self._form = root, form._replace(bom=False, odd_rows=None)
        lines = lines_of(root.body) if isinstance(root, Objects) else _section_lines(root)
        self._unended = [] if form.final_newline else list(lines)[-1:]
        # Looking each child up by itself would take the square of their number.
        self._children: dict[tuple[Step, ...], Mapping[Key, Place]] = {}

    def at(self, steps: list[Step]) -> int:
        place: Place = self._root
        for count, step in enumerate(steps):
            container = container_of(place)
            assert container is not None
            if (way := tuple(steps[:count])) not in self._children:
                self._children[way] = container.places()
            found = self._children[way].get(step) if isinstance(step, str | int) else None
            place = container.find(step)[1] if found is None else found
        return self._size(place)

    def _size(self, place: Place) -> int:
        if isinstance(place, Cell):
            is_ended = isinstance(place, Line) and place not in self._unended
            end = getattr(place, "end", "") or self._form.newline
            return len(self._form.encode(str(place) + end * is_ended))
        if isinstance(place, Section):
            return sum(map(self._size, _section_lines(place)))
        if isinstance(place, ObjectFields):
            return sum(map(self._size, lines_of([*place.blocks])))
        return sum(map(self._size, place.places().values()))


def _section_lines(sections: Sections | Section) -> Iterable[Line]:
    return (line for part in sections.parts for line in part.all_lines())
