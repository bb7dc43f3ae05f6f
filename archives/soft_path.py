"""FSoftObjectPath's stored parts, and the text `/Game/Package.Asset:SubPath` that stands for them."""

import re
from collections.abc import Sequence

from archives.errors import EncodeError, quote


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


def refuse_package(path: str) -> None:
    """As a value, a content package's path is nearly always a slip for that of its asset."""
    if re.fullmatch(r"/(?!Script/)[^.:']+", path):
        hint = f"its asset is most likely {path}.{path.rpartition('/')[2]}"
        raise EncodeError(f"{quote(path)} is a package, and a reference needs an object", hint=hint)
