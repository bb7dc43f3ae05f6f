"""All or nothing for a file in memory: an edit is first made to a copy."""

import copy
from collections.abc import Callable
from typing import TypeVar

from structops.core.node import Node
from structops.core.path_access import PathAccess, root_node
from structops.packages.package import PackageFile
from structops.saves.save import SaveGame
from structops.tools.walk import root_of

T = TypeVar("T")


def edit_after_dry_run(file: PathAccess, edit: Callable[[Node], T], *, dry_run: bool = False) -> T:
    """The file is edited only if its copy could be, and could then be encoded."""
    root_of(file)
    twin: PathAccess = file._reopened(file.to_files()) if isinstance(file, PackageFile) else copy.deepcopy(file)
    result = edit(root_node(twin))
    if isinstance(twin, PackageFile):
        twin.to_files()
    elif isinstance(twin, SaveGame):
        twin.payload()
    return result if dry_run else edit(root_node(file))
