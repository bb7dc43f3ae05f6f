"""Where a payload's bits go, field by field."""

from __future__ import annotations

import enum
from typing import Any, NamedTuple

from archives.bits.archive import DEFAULT_NET_VERSION, BitReader
from archives.bits.trace import BitTrace, Span
from archives.errors import DecodeError, printable
from structops.net.package_map import PackageMap
from structops.net.values import serialize_whole, to_bits

_LONGEST_VALUE = 60
_type_of = type


class Explanation(NamedTuple):
    """A payload's `size` in bits, and `spans`, each with a `path`, `start`, `size` and `value`. Prints as a table."""

    size: int
    spans: list[Span]

    @classmethod
    def of(cls, trace: BitTrace, size: int) -> Explanation:
        return cls(size, _with_gaps([span for span in trace.spans if span.size], size))

    def __str__(self) -> str:
        lines = [f"{'bit':>6} {'bits':>6} {'share':>6}  field"]
        around = [""]
        for span, following in zip(self.spans, [*self.spans[1:], None], strict=False):
            around[span.depth + 1 :] = [span.path]
            name = span.path.removeprefix(around[span.depth]).removeprefix(".")
            is_leaf = following is None or following.depth <= span.depth
            value = f" = {_brief(span.value)}" if is_leaf and span.value is not None else ""
            share = span.size / self.size
            lines.append(printable(f"{span.start:6} {span.size:6} {share:6.0%}  {'  ' * span.depth}{name}{value}"))
        return "\n".join([*lines, f"{'':6} {self.size:6} {'':6}  in all"])


def _with_gaps(spans: list[Span], size: int) -> list[Span]:
    """Counts, masks and flags belong to no field, and get spans of their own so that the sizes add up."""
    result: list[Span] = []
    around: list[Span] = [Span("", 0, size, None, -1)]
    position = 0

    def close_gap(end: int) -> None:
        nonlocal position
        if end > position:
            path = f"{around[-1].path}.(framing)".removeprefix(".")
            result.append(Span(path, position, end - position, None, len(around) - 1))
        position = end

    for span in [*spans, Span("", size, 0, None, 0)]:
        while len(around) > span.depth + 1:
            end = around[-1].start + around[-1].size
            if result[-1] is not around[-1]:
                close_gap(end)
            position = end
            around.pop()
        if span.size or result:
            close_gap(span.start)
        around.append(span)
        result.append(span)
    return result[:-1]


def _brief(value: Any) -> str:
    if hasattr(value, "__identity__"):
        return f"<{value.__identity__.path}>"
    text = value.name if isinstance(value, enum.Enum) else repr(value)
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."


def explain(
    value: Any,
    *,
    type: Any = None,
    like: Any = None,
    base: Any = None,
    package_map: PackageMap | None = None,
    net_version: int = DEFAULT_NET_VERSION,
) -> Explanation:
    """The bits of a value, or a `Bits` that holds a value of `type`, with each field as it arrives."""
    from bitstring import Bits

    if isinstance(value, Bits) and type is None:
        raise TypeError("say what the bits hold, with type=")
    annotation, bits = type or _type_of(value), value
    if not isinstance(value, Bits):
        bits, like = to_bits(value, type=annotation, base=base, package_map=package_map, net_version=net_version), value
    ar = BitReader(bits, net_version=net_version, package_map=package_map)
    trace = ar.trace = BitTrace()
    try:
        loaded = serialize_whole(ar, annotation, like, base)
    except DecodeError as error:
        error.add_note(f"Up to there:\n{Explanation.of(trace, max(ar.position, 1))}")
        raise
    if not trace.spans:
        trace.add("value", 0, len(bits), loaded)
    return Explanation.of(trace, len(bits))
