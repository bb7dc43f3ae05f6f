"""Enum entries that an edit brings into a tagged package, which does not list the entries of its enums."""

import warnings

from archives.errors import quote
from structops.kinds.enums import EnumKind
from structops.packages.export_body import ExportBody
from structops.packages.state import PackageState

_ENTRIES_SHOWN = 5


def warn_of_unchecked_entries(package: PackageState) -> None:
    """An entry that the name map already has is known to be spelled rightly. Mappings check every entry."""
    if not package.linker.is_tagged:
        return
    bodies = [export.decoded for export in package.exports if isinstance(export.decoded, ExportBody)]
    nodes = (node for body in bodies for node in body.walk() if isinstance(node.kind, EnumKind))
    entries = dict.fromkeys(node.value for node in nodes if isinstance(node.value, str))
    if new := [entry for entry in entries if entry and not package.tables.names.form_of(entry)]:
        listed = ", ".join(map(quote, new[:_ENTRIES_SHOWN]))
        listed += f" and {len(new) - _ENTRIES_SHOWN:,} more" if len(new) > _ENTRIES_SHOWN else ""
        warnings.warn(
            f"{listed} could not be checked, since the package does not list its enums' entries; check the spelling",
            stacklevel=2,
        )
