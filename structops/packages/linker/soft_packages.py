"""The table of packages that soft paths lead into. The cooker and the asset registry follow it."""

from collections.abc import Callable

from archives.errors import within
from archives.memory import Reader, Writer
from structops.packages.linker.reader import Linker

_FIRST_WITH_NAMES = 514


def rename_soft_packages(linker: Linker, rename: Callable[[str], str]) -> None:
    """Each keeps its place, since the asset registry has a bit for it."""
    section, names = linker.sections.get("soft_package"), linker.tables.names
    if not section:
        return
    ar, out, has_names = Reader(section), Writer(), linker.versions().ue4 >= _FIRST_WITH_NAMES
    with within("soft_packages"):
        for _ in range(linker.summary.get("soft_package_count", 0)):
            start = ar.pos
            old = names.text_of(names.in_table(ar, None)) if has_names else ar.string()
            if (new := rename(old)) == old:
                out.buffer += section[start : ar.pos]
            elif has_names:
                names.in_table(out, new)
            else:
                out.string(new)
    linker.sections["soft_package"] = bytes(out) + section[ar.pos :]
