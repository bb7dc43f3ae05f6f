"""The `refs` verb."""

import functools

import click

from archives.errors import quote
from structops.cli.common import as_usage_error, file_options, json_option, note, opened, say, say_json, warn_of_doubts
from structops.cli.find import at_offsets
from structops.cli.folders.running import Run, jobs_option, opened_unless_foreign
from structops.documents.base import OpenOptions, counted
from structops.tools.folders import Listed, Listing
from structops.tools.search.references import NAMES, SOFT_PATHS, Asset, Reference, is_package_file
from structops.tools.walk import label


@click.command()
@click.argument("asset")
@click.argument("files", nargs=-1, required=True, metavar="FILE|FOLDER...")
@json_option
@jobs_option
@file_options
def refs(asset: str, files: tuple[str, ...], as_json: bool, jobs: int | None, options: OpenOptions) -> None:
    """List what refers to an asset, in files, folders or containers. Exits with 1 if nothing does.

    ASSET is a package such as /Game/Items/Sword, an object's path, a name alone, or the asset's file.
    """
    stated = ""
    if is_package_file(asset):
        with opened(asset, options) as document:
            stated = document.title
    with as_usage_error():
        wanted = Asset(asset, stated)
    run, found = Run(Listing(files), options, jobs), list[tuple[str, Reference]]()
    for file, references in run.results(functools.partial(_references, wanted)):
        found += ((file.name, one) for one in references)
        for path, area, target, offsets in () if as_json else references:
            where = f" in undecoded bytes {at_offsets(offsets)}" * bool(offsets)
            say(f"{file.name}: {label(path, area)} -> {target}{where}")
    if as_json:
        members = [
            {"file": name, **{k: v for k, v in one._asdict().items() if v or k == "path"}} for name, one in found
        ]
        say_json({"asset": wanted.text, "references": members, "errors": run.errors}, indent=2)
    if any(one.area == NAMES for _, one in found):
        note("(names) means that the package lists the name, and that no decoded value has it")
    if any(one.area == SOFT_PATHS for _, one in found):
        note("(soft paths) means that no decoded value has the path: undecoded bytes may, or an edit has left it")
    if not found:
        note(f"nothing in {counted(run.read, 'file')} refers to {quote(wanted.text)}")
    if not (run.finish() and found):
        raise click.exceptions.Exit(1)


def _references(asset: Asset, file: Listed, options: OpenOptions) -> list[Reference]:
    with opened_unless_foreign(file, options) as document:
        warn_of_doubts(document)
        return [] if file.below and asset.is_file(file.name, document) else list(asset.references(document))
