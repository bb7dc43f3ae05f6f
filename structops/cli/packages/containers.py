"""The verbs for containers: ls, extract and pack, and what info and verify say of one."""

import itertools
import os
import sys

import click

from archives.containers.address import holds_containers, split_address
from archives.containers.mount import Mount, mount
from archives.errors import Error, explain
from archives.io.files import naming
from archives.io.json_text import dump_json
from structops.cli.common import (
    STREAM,
    backup_option,
    json_option,
    note,
    note_doubts,
    opened,
    package_options,
    say,
    say_json,
    settled_keys,
    write_output,
)
from structops.cli.terminal.progress import progress_bar
from structops.documents.base import OpenOptions, counted
from structops.tools import containers as tool

_SHOWN = 20
_LINES_AT_ONCE = 2000


@click.command()
@click.argument("file", metavar="CONTAINER|PACKAGE")
@click.argument("pattern", required=False)
@json_option
@package_options
def ls(file: str, pattern: str | None, as_json: bool, options: OpenOptions) -> None:
    """List the files in a .pak, a .utoc or a Paks folder; or a package's exports and imports.

    PATTERN is a name, a path, a folder or a package such as /Game/Maps, and may have the wildcards * and ?. Exits with
    1 if it matches nothing, or if a container cannot be opened.
    """
    if not (os.path.isdir(file) or holds_containers(file)):
        _list_package(file, pattern, as_json, options)
        return
    game, count = tool.mounted(file, options.aes_key), 0
    entries = game.entries(pattern)
    # A game has too many to hold as JSON all at once.
    while batch := list(itertools.islice(entries, _LINES_AT_ONCE)):
        if as_json:
            text = dump_json([tool.listed(game, entry)._asdict() for entry in batch])
            write_output(STREAM, f"{',' if count else '['}{text[1:-1]}".encode())
        else:
            for entry in batch:
                say(f"{entry.size:>13,}  {entry.path}")
        count += len(batch)
    if as_json:
        write_output(STREAM, b"]\n" if count else b"[]\n")
    if not count:
        toc = os.path.splitext(file)[0] + ".utoc"
        where = f"; the packages are in {toc}" * (toc != file and os.path.isfile(toc))
        note(("nothing matches" if pattern else "it has no named files") + where)
    if game.unread or (pattern and not count):
        sys.exit(1)


def _list_package(file: str, pattern: str | None, as_json: bool, options: OpenOptions) -> None:
    import fnmatch

    from structops.documents.package import PackageDocument
    from structops.packages.state import state_of

    with opened(file, options) as document:
        if not isinstance(document, PackageDocument):
            raise Error("it is neither a container nor a package", hint="`structops show` lists a file's values")
        note_doubts(document)
    rows: list[dict[str, object]] = [
        {"kind": "export", "index": one.index, "path": one.path, "class": one.class_path, "size": len(one.raw)}
        for one in state_of(document.file).exports
    ]
    for index, one in enumerate(document.file.imports):
        rows.append({"kind": "import", "index": index, "path": one.path, "class": one.class_path, "size": None})
    wanted = f"*{(pattern or '').lower()}*"
    rows = [row for row in rows if fnmatch.fnmatchcase(f"{row['class']} {row['path']}".lower(), wanted)]
    if as_json:
        say_json(rows, indent=2)
    for kind, group in () if as_json else itertools.groupby(rows, lambda row: row["kind"]):
        say(f"{kind}s:".capitalize())
        for row in group:
            size = "" if row["size"] is None else f"  {row['size']:,} bytes"
            say(f"  {row['index']:>4}  {row['path']}  ({str(row['class']).rpartition('.')[2]}){size}")
    if pattern and not rows:
        sys.exit(1)


@click.command()
@click.argument("file", metavar="CONTAINER")
@click.argument("pattern", required=False)
@click.option("-o", "--output", required=True, metavar="FOLDER", help="The folder to write the files under.")
@click.option("--verify/--no-verify", default=True, help="Leave out a file whose stored hash is wrong. On by default.")
@backup_option
@package_options
def extract(file: str, pattern: str | None, output: str, verify: bool, backup: bool, options: OpenOptions) -> None:
    """Write the files of a .pak, a .utoc or a Paks folder, each at its path under FOLDER.

    PATTERN is as for ls. Exits with 1 if any file is left out.
    """
    if output == STREAM:
        raise click.UsageError("extract writes to a folder, so - cannot be used here")
    if (address := split_address(file)) and not pattern:
        file, pattern = address
    game = tool.mounted(file, options.aes_key)
    with progress_bar() as advance:
        done = tool.extract_from(game, output, pattern, verify=verify, backup=backup, progress=advance)
    for failure in done.failures[:_SHOWN]:
        click.echo(f"Error: {failure}", err=True)
    if done.backups:
        others = len(done.backups) - 1
        note(f"the old file is kept as {done.backups[0]}" + f", and {others:,} more likewise" * bool(others))
    failed = f"; {len(done.failures):,} could not be extracted" * bool(done.failures)
    failed += f"; {counted(len(game.unread), 'container')} could not be opened" * bool(game.unread)
    say(f"Extracted {counted(done.files, 'file')} ({counted(done.size, 'byte')}) to {output}{failed}.")
    if done.failures or game.doubts():
        sys.exit(1)


@click.command()
@click.argument("file", metavar="FOLDER")
@click.option("-o", "--output", required=True, metavar="NAME.pak", help="The pak to write. A mod's name ends in _P.")
@click.option("--like", metavar="CONTAINER", help="Take the version and mount point from the game's pak or folder.")
@click.option(
    "--pak-version", type=click.Choice(list(tool.PAK_VERSIONS)), metavar="N", help="1 to 15, or 8a. 11 by default."
)
@click.option("--mount-point", metavar="PATH", help="Where the game finds the files. ../../../ by default.")
@click.option("--compress", is_flag=True, help="Compress the files with zlib.")
@backup_option
def pack(
    file: str,
    output: str,
    like: str | None,
    pak_version: str | None,
    mount_point: str | None,
    compress: bool,
    backup: bool,
) -> None:
    """Make a .pak of a folder's files, laid out as extract writes them."""
    with settled_keys(like):
        game = None if like is None else tool.mounted(like)
    with progress_bar() as advance:
        done = tool.pack_folder(file, output, game, pak_version, mount_point, compress, backup, advance)
    if done.backup:
        note(f"the old file is kept as {done.backup}")
    say(f"Packed {counted(done.files, 'file')} into {output}: version {done.version}, mounted at {done.mount_point}")


def container_info(file: str, as_json: bool, options: OpenOptions, *, indent: int = 2) -> None:
    game = tool.mounted(file, options.aes_key)
    described = _described(game)
    totals = {"entries": len(game), "bytes": sum(entry.size for entry in game.entries())}
    if as_json:
        whole = {"containers": described, "not_mounted": list(map(str, game.unread))}
        say_json(
            {"file": file, "kind": "container", **totals} | (whole if os.path.isdir(file) else described[0]),
            indent=indent,
        )
        return
    rows = {"File": file, "Kind": counted(len(described), "container") + ", the one that wins last"}
    if not os.path.isdir(file):
        [one] = described
        rows |= {
            "Kind": _kind(one),
            "Engine": str(one["engine"] or "not known"),
            "Mount point": str(one["mount_point"]),
        }
    rows["Entries"] = f"{counted(totals['entries'], 'file')}, {counted(totals['bytes'], 'byte')}"
    for label, text in rows.items():
        say(f"{label:<12}{text}")
    for one in described if os.path.isdir(file) else ():
        name = os.path.relpath(str(one["file"]), file)
        say(f"  {name}: {_kind(one)}; UE {one['engine'] or '?'}; entries: {one['entries']:,}")


def _described(game: Mount) -> list[dict[str, object]]:
    described: list[dict[str, object]] = []
    for one in game.containers:
        with naming(one.file):
            described.append(
                {"file": one.file, "mount_point": one.mount_point, "entries": len(one.paths), **one.facts()}
            )
    return described


def _kind(facts: dict[str, object]) -> str:
    methods = facts["compression"] if isinstance(facts["compression"], list) else []
    parts = [f"{'pak' if facts['format'] == 'pak' else 'IoStore'} version {facts['version']}"]
    parts += [" and ".join(methods) or "not compressed", *(flag for flag in ("encrypted", "signed") if facts.get(flag))]
    return ", ".join(parts)


def container_verified(file: str, options: OpenOptions) -> tuple[dict[str, object], list[str]]:
    """As `verify` reports any file. A container is never written back, so `identical` speaks of its hashes."""
    try:
        with progress_bar() as advance:
            hashes, unhashed, faults = tool.check_container(mount(file, options.aes_key), advance)
    except (Error, OSError) as error:
        return {"file": file, "identical": False, "error": explain(error)}, []
    outcome = f"{counted(len(faults), 'fault')}; " if faults else "sound; "
    outcome += f"{counted(hashes, 'stored hash matches', 'stored hashes match')}"
    outcome += f"; {counted(unhashed, 'entry has', 'entries have')} no hash to check" * bool(unhashed)
    lines = [f"{file}: {outcome}", *(f"  {fault}" for fault in faults[:_SHOWN])]
    lines += [f"  and {len(faults) - _SHOWN:,} more; --json lists them all"] * (len(faults) > _SHOWN)
    return {"file": file, "identical": not faults, "hashes": hashes, "unhashed": unhashed, "faults": faults}, lines
