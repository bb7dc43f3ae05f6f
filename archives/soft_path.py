"""FSoftObjectPath's stored parts, and the text `/Game/Package.Asset:SubPath` that stands for them."""

from collections.abc import Sequence


def join_soft_path(parts: Sequence[str]) -> str:
    package, *asset, sub_path = parts
    named = asset and asset[0] not in ("", "None")
    return f"{package}{f'.{asset[0]}' if named else ''}{f':{sub_path}' if sub_path else ''}"


def split_soft_path(text: str, count: int) -> tuple[str, ...]:
    path, _, sub_path = text.partition(":")
    if count == 2:
        return path, sub_path
    package, _, asset = path.partition(".")
    return package, asset or ("None" if package else ""), sub_path
