"""What the tools have found, as JSON for the page. Whatever is cut short says by how much."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Literal

from archives.errors import printable
from archives.guid import Guid
from structops.core.queries import parse_query
from structops.documents.base import Document, counted
from structops.tools.diff.changes import RawChange
from structops.tools.diff.sides import shown_sides
from structops.tools.query.matching import Matcher
from structops.tools.search.find import Hit, Search, meanings_of
from structops.tools.search.replace_values import ValueReplacer
from structops.tools.sizes import Size
from structops.tools.tree import Tree
from structops.tools.walk import label, located
from structops.web.rows import Json, summary

SearchMode = Literal["any", "name", "value", "guid", "query"]
_MOST = 500
_MOST_TILES = 60


def matches(document: Document, text: str, mode: SearchMode) -> Json:
    notes: list[str] = []
    hits = _queried(document, text, notes) if mode == "query" else _searched(document, text, mode, notes)
    found, tree = list(itertools.islice(hits, _MOST + 1)), Tree(document)
    listed = [
        {"path": node.path, "label": label(*located(node.steps)), "text": summary(tree, node), "offsets": offsets[:20]}
        for node, offsets in found[:_MOST]
    ]
    return {"matches": listed, "isCut": len(found) > _MOST, "notes": notes}


def _queried(document: Document, text: str, notes: list[str]) -> Iterator[Hit]:
    matcher, query, count = Matcher(document), parse_query(text), 0
    for place in matcher.matches(query):
        count += 1
        yield Hit(place.node)
    notes += matcher.notes() if count else [str(matcher.nothing(query))]


def _searched(document: Document, text: str, mode: SearchMode, notes: list[str]) -> Iterator[Hit]:
    values = [Guid(text)] if mode == "guid" else meanings_of(text)
    by_name = [Search(document, text, ())] if mode in ("any", "name") else []
    seen: set[str] = set()
    for search in by_name + [Search(document, None, values)] * (mode != "name"):
        for hit in search.run(document.root()):
            if hit.node.steps not in seen:
                seen.add(hit.node.steps)
                yield hit
    if search.opaque:
        notes.append(f"{counted(len(search.opaque), 'undecoded value')} could be searched only as bytes")


def changes(found: list[RawChange]) -> Json:
    def one(change: RawChange) -> Json:
        place, old, new = (text and printable(text) for text in shown_sides(change))
        return {"op": change.op, "label": place, "old": old, "new": new}

    return {"changes": list(map(one, found[:_MOST])), "count": len(found)}


def replacements(files: Mapping[str, ValueReplacer]) -> list[Json]:
    """A line for each file, outcome and general path."""
    lines = []
    for file, done in files.items():
        for outcome, found in {
            "changed": done.changed,
            "kept": done.kept,
            "left": done.left,
            "text": done.strings,
        }.items():
            counts: Counter[str] = Counter()
            for general, match in found:
                counts[general] += len(match.offsets) or 1
            lines += [{"file": file, "outcome": outcome, "label": path, "count": n} for path, n in counts.items()]
    return lines


def tiles(size: Size) -> Json:
    shown, rest = size.parts[:_MOST_TILES], size.parts[_MOST_TILES:]
    if rest:
        shown.append(Size(f"({len(rest):,} more)", None, sum(part.size for part in rest), []))
    return {"name": size.name, "path": size.path, "size": size.size, "parts": list(map(tiles, shown))}


def info(document: Document) -> Json:
    facts = [[line.label, line.text] for line in document.info() if line.text]
    problems = document.problems()
    listed = [{"path": one.path, "size": one.size, "reason": one.reason} for one in problems[:_MOST]]
    return {"facts": facts, "problems": listed, "count": len(problems)}
