"""References to assets, and whether they lead anywhere."""

import re
from collections.abc import Iterable, Iterator

from structops.core.node import Node
from structops.kinds.references import SoftObjectKind
from structops.packages.lineage import NATIVE
from structops.packages.linker.sections import soft_packages
from structops.packages.state import PackageState
from structops.projects.layout import Layout, mount_of
from structops.redirects import FullName, Redirects


class References:
    def __init__(self, layout: Layout, redirects: Redirects) -> None:
        self._layout, self._redirects = layout, redirects
        # By each asset's or package's path: the packages that refer to it, and whether any of them imports it.
        self._users: dict[str, dict[str, bool]] = {}
        # By a package's path, the names of its assets, all in lower case.
        self._assets: dict[str, set[str]] = {}

    def add_assets(self, path: str, package: PackageState) -> None:
        """Cooking strips some, such as a Blueprint beside its class, and leaves the soft paths to them."""
        if not package.linker.is_cooked:
            self._assets[path.lower()] = {one.name.lower() for one in package.exports if one.entry["outer"] == 0}

    def add_references(self, path: str, package: PackageState, nodes: Iterable[Node]) -> None:
        tables = package.tables
        imports = [tables.paths[-number] for number in range(1, len(tables.imports) + 1)]
        values = [node.value for node in nodes if isinstance(node.kind, SoftObjectKind) and isinstance(node.value, str)]
        soft = [*tables.soft_texts, *values, *soft_packages(package.linker)]
        # A file that was copied or moved still calls itself by its old path, and the engine puts that right.
        itself = tables.package_name.lower()
        for paths, is_hard in ((soft, False), (imports, True)):
            targets = {re.split("[:#]", one)[0].replace(".Default__", ".") for one in paths if one.startswith("/")}
            # A package is of interest only where none of its assets is named.
            targets -= {target.partition(".")[0] for target in targets if "." in target}
            for target in targets:
                if target.partition(".")[0].lower() != itself:
                    self._users.setdefault(target, {})[path] = is_hard

    def missing(self) -> Iterator[tuple[str, str, bool]]:
        """Each path that leads nowhere, with a package that has it and whether that is an import."""
        for target, users in sorted(self._users.items()):
            if self._layout.is_mounted((now := self._redirected(target)).package):
                names = self._assets.get(now.package.lower())
                has_package = now.package.lower() in self._layout.files
                if not has_package or (now.name and names is not None and now.name.lower() not in names):
                    yield from ((target, user, is_hard) for user, is_hard in users.items())

    @property
    def other_mounts(self) -> list[str]:
        """Those that are referred to and are not in the project, such as the engine's."""
        packages = {self._redirected(target).package for target in self._users}
        outside = (one for one in packages if not one.startswith(NATIVE) and not self._layout.is_mounted(one))
        return sorted({f"/{mount_of(one)}" for one in outside})

    def _redirected(self, target: str) -> FullName:
        return FullName.parse(self._redirects.object_path(target))
