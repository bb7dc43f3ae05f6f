"""The audit: one pass over a project's packages, which holds few of them at a time and writes nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from archives.errors import Error, explain
from structops.config.core_redirects import RedirectLine, redirect_lines
from structops.core.node import Node
from structops.core.tagged_struct import kind_of_bag
from structops.documents.base import counted
from structops.packages.export_body import ExportBody
from structops.packages.export_state import ExportState
from structops.packages.state import PackageState, state_of
from structops.projects.needed_redirects import NeededRedirects
from structops.projects.project import ProjectState
from structops.projects.references import References
from structops.tools.migrate.class_hierarchy import Blueprints
from structops.tools.migrate.package import Migration

Rule = Literal["unreadable", "missing-asset", "unknown-value", "unused-redirect"]


class Finding(NamedTuple):
    rule: Rule
    # A package's or an asset's path, `Owner.Property`, or a redirect's old name.
    path: str
    message: str
    packages: list[str]


class Audit(NamedTuple):
    findings: list[Finding]
    # The packages, by the engine version that saved them.
    engines: dict[str, list[str]]
    not_checked: list[str]


def audit(project: ProjectState, progress: Callable[[int, int], object]) -> Audit:
    auditor, files = _Auditor(project), sorted(project.layout.files.values())
    for done, (path, file) in enumerate(files, 1):
        auditor.add(path, file)
        progress(done, len(files))
    return auditor.result()


class _Auditor:
    def __init__(self, project: ProjectState) -> None:
        self._project, layout = project, project.layout
        self._own = set(layout.own_packages)
        self._schemas = project.declarations.schemas
        self._references = References(layout, project.redirects)
        lines = list(redirect_lines(*layout.ini_files)) if layout.ini_files else []
        self._redirects = NeededRedirects(lines, project.redirects, self._schemas)
        self._found: dict[tuple[Rule, str, str], dict[str, None]] = {}
        self._engines: dict[str, list[str]] = {}
        self._unread = 0
        self._blueprints = Blueprints((file for _, file in layout.files.values() if self._schemas), project.engine)
        # The packages whose values could not all be matched to fields, by the reason.
        self._unmatched: dict[str, dict[str, None]] = {}

    def add(self, path: str, file: Path) -> None:
        """The rest of the project around a plugin is read for its assets, and for the redirects that it needs."""
        try:
            package = state_of(self._project.read(file))
            self._references.add_assets(path, package)
            if path in self._own:
                self._engines.setdefault(_engine_of(package), []).append(path)
            contents = {export: list(_nodes(export)) for export in package.exports}
            self._redirects.add(package, contents)
            if path in self._own:
                self._references.add_references(path, package, (one for nodes in contents.values() for one in nodes))
                self._match_to_fields(path, package)
        except (Error, OSError) as error:
            self._unread += 1
            if path in self._own:
                self._note("unreadable", path, explain(error))

    def _match_to_fields(self, path: str, package: PackageState) -> None:
        """By migrating the package in memory, so this comes last."""
        if not self._schemas:
            return
        project = self._project
        migration = Migration(package, project.declarations.given, project.redirects, True, self._blueprints)
        try:
            migration.run()
        except Error as error:
            self._note("unreadable", path, explain(error))
            return
        reasons = ["migrate --dry-run says where" for change in migration.report if change.action == "unreached"]
        for value in migration.unknown:
            if value.unknown_parent:
                reasons.append(f"they may belong to {value.unknown_parent}, which is not known")
            else:
                message = "; ".join(filter(None, (f"no field takes this {value.type}", value.advice)))
                self._note("unknown-value", f"{value.owner}.{value.name}", message, path)
        for reason in reasons:
            self._unmatched.setdefault(reason, {})[path] = None

    def _note(self, rule: Rule, path: str, message: str, *packages: str) -> None:
        self._found.setdefault((rule, path, message), {}).update(dict.fromkeys(packages))

    def result(self) -> Audit:
        for target, user, is_hard in self._references.missing():
            self._note("missing-asset", target, f"a {'hard' if is_hard else 'soft'} reference leads nowhere", user)
        own_files = set(map(str, self._project.layout.own_ini_files))
        for line in () if self._unread else self._redirects.unused():
            if line.file in own_files:
                self._note("unused-redirect", line.old, _unused(line))
        findings = [Finding(*key, sorted(packages)) for key, packages in sorted(self._found.items())]
        engines = sorted(self._engines.items(), key=lambda pair: [part.zfill(4) for part in pair[0].split(".")])
        return Audit(findings, dict(engines), list(self._not_checked()))

    def _not_checked(self) -> Iterator[str]:
        if not self._schemas:
            yield "values and their fields: the project has no headers, and no --types were given"
        for reason, packages in self._unmatched.items():
            yield f"some values in {counted(len(packages), 'package')}: {reason}"
        if mounts := self._references.other_mounts:
            yield f"references into {', '.join(mounts)}: these are not in the project"
        if self._unread and self._project.redirects:
            yield f"unused redirects: {counted(self._unread, 'package')} could not be read"


def _nodes(export: ExportState) -> Iterator[Node]:
    if isinstance(body := export.try_decoding(), ExportBody):
        for bag in (body.data, body.properties):
            yield from Node(kind_of_bag(bag), bag).walk()


def _engine_of(package: PackageState) -> str:
    engine, versions = package.versions.engine, package.versions
    if package.linker.engine:
        return f"not stated (read as {package.linker.engine})"
    return f"{engine.major}.{engine.minor}" if engine.major else f"not stated (version {versions.ue5 or versions.ue4})"


def _unused(line: RedirectLine) -> str:
    return f"no asset needs this {line.what} redirect in {Path(line.file or '').name} any more; old saves may"
