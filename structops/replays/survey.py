"""What a whole pass over a replay shows: its counts, what each class costs, and what could not be decoded."""

import copy
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from bitstring import Bits

from structops.core.opaque import Problem
from structops.net.movement import RepMovement
from structops.replays.field_types import MOVEMENT, is_pawn
from structops.replays.path_kinds import Usage
from structops.replays.replay import ReplayFile
from structops.replays.timeline import ReplayEvent, Timeline

NO_CLASS = "Unknown"
_PROBLEMS_KEPT = 100


class Survey:
    def __init__(self, file: ReplayFile) -> None:
        self._file, self.timeline = file, Timeline(file.header, file.classes)
        self.kinds = Counter[str]()
        self.classes: dict[str, dict[str, Usage]] = defaultdict(dict)
        self.problems: list[Problem] = []
        self.movements = self.lost_movements = self.undecoded = self.nameless = self.guessed = 0
        for at, event in enumerate(file.events(self.timeline)):
            self.kinds[event.kind] += 1
            if event.kind == "damaged":
                problem = Problem(f"Events[{at}]", self.timeline.offset, (event.bits + 7) // 8, event.name)
                self.problems += [problem] * (len(self.problems) < _PROBLEMS_KEPT)
            elif event.kind in ("property", "rpc", "delta", "fields"):
                self._add(event)

    def _add(self, event: ReplayEvent) -> None:
        members = self.classes[event.class_name or NO_CLASS]
        name = event.name or (f"#{event.handle}" if event.kind == "property" else "#fields")
        if (usage := members.get(name)) is None:
            usage = members[name] = Usage(event.type if event.kind == "property" else event.kind)
        self.guessed += event.is_guess
        usage.updates += 1
        usage.bits += event.bits
        if event.kind == "property":
            self.movements += type(event.value) is RepMovement
            self.lost_movements += event.type == MOVEMENT and type(event.value) is Bits
            self.undecoded += type(event.value) is Bits
            self.nameless += not event.name

    def events(self) -> Iterator[ReplayEvent]:
        """Another pass, in which each class's movement has from the start the scales that this one ended with."""
        timeline = Timeline(self._file.header, self._file.classes)
        timeline.types.movement = copy.deepcopy(self.timeline.types.movement)
        return self._file.events(timeline)

    def movement(self) -> Iterator[dict[str, Any]]:
        pawns = {group.name for group in self.timeline.exports.groups.values() if is_pawn(group)}
        for event in self.events():
            if type(value := event.value) is RepMovement and event.kind == "property":
                yield {
                    **{"Time": event.time, "Actor": event.actor, "Class": event.class_name},
                    **{"IsPawn": event.class_name in pawns, "Location": value.location, "Rotation": value.rotation},
                    "Velocity": value.velocity,
                }

    def assumed_scales(self) -> dict[str, int]:
        """The classes whose locations have a scale that nothing in the file confirms."""
        finders = self.timeline.types.movement.items()
        return {path.rpartition(".")[2]: one.left[0].location for path, one in finders if one.is_location_assumed}
