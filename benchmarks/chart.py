"""The README's chart: how many times as fast as the peer each build is, on a logarithmic scale."""

import math
from html import escape

_COLOURS = {"pure": "#8fb8de", "compiled": "#1f5fa6"}
_LEFT, _A_DECADE, _ROW = 250, 170, 38


def chart(title: str, rows: dict[str, dict[str, float]]) -> str:
    height = 60 + _ROW * len(rows)
    parts = [f'<rect width="760" height="{height}" fill="white"/>', f'<text x="10" y="20">{escape(title)}</text>']
    for row, (label, ratios) in enumerate(rows.items()):
        top = 40 + _ROW * row
        parts.append(f'<text x="{_LEFT - 8}" y="{top + 19}" text-anchor="end">{escape(label)}</text>')
        for bar, (build, ratio) in enumerate(ratios.items()):
            y, width = top + 15 * bar, max(1, round(_A_DECADE * math.log10(ratio)))
            parts.append(f'<rect x="{_LEFT}" y="{y}" width="{width}" height="14" fill="{_COLOURS[build]}"/>')
            parts.append(f'<text x="{_LEFT + width + 5}" y="{y + 11}" font-size="11">{ratio:.3g}x {build}</text>')
    size = f'width="760" height="{height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([opening, *parts, "</svg>\n"])
