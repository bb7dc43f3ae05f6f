"""The `ui` verb."""

import contextlib
import errno
import os
import sys
import threading
import time
import webbrowser
from pathlib import Path

import click

from archives.containers.access import current_access
from archives.containers.address import SEPARATOR, is_container, split_address
from archives.errors import Error
from structops.cli.common import MAPPINGS, file_options, note, say
from structops.documents.base import OpenOptions

_SECONDS_TO_CONFIRM = 15


@click.command()
@click.argument("file", default=os.curdir, metavar="[FILE|FOLDER]")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port to listen on. By default 0, for any.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
@file_options
def ui(file: str, port: int, no_browser: bool, options: OpenOptions) -> None:
    """Open a file or a folder in an editor in your browser.

    The editor reaches nothing outside FILE or FOLDER, which is by default the current folder. Only this computer can
    connect to it, and only with the link that is printed.
    """
    try:
        from structops.web.server import Server
    except ModuleNotFoundError as error:
        hint = 'run `pip install ".[ui]"` in the folder that you installed structops from'
        raise Error(f"the editor needs {error.name}, which is not installed", hint=hint) from None
    from structops.web.api import Api
    from structops.web.folder import Folder
    from structops.web.worker import Worker
    from structops.web.workspace import Workspace

    path, entry = split_address(file) or (file, None)
    os.stat(path)
    start = os.curdir if os.path.isdir(path) else Path(path).name
    start += SEPARATOR + (entry or "") if entry is not None or is_container(path) else ""
    workspace, worker = Workspace(Folder(Path(path)), options, _flags(options)), Worker()
    try:
        server = Server(Api(workspace, start, worker.advance), worker, port)
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else error.strerror
        raise Error(f"port {port} cannot be opened: {cause}", hint="--port 0 takes any that is free") from None
    with contextlib.chdir(workspace.folder.path):
        server.start()
        say(f"The editor is at {server.link}")
        say("Leave this running while you use it. Ctrl+C stops it.")
        sys.stdout.flush()
        if not no_browser:  # A browser that runs in the terminal would never return.
            threading.Thread(target=_open_browser, args=(server.link,), daemon=True).start()
        deadline = 0.0
        while True:
            with contextlib.suppress(KeyboardInterrupt):
                worker.run()
            if not workspace.unsaved or time.monotonic() < deadline:
                return
            deadline, names = time.monotonic() + _SECONDS_TO_CONFIRM, ", ".join(workspace.unsaved)
            note(f"there are unsaved edits to {names}; save them, or press Ctrl+C again now to discard them")


def _open_browser(link: str) -> None:
    if not webbrowser.open(link):
        note("no browser could be started; open the link yourself")


def _flags(options: OpenOptions) -> dict[str, str]:
    """For the commands that the editor offers to copy. A key is never shown."""
    usmap = click.get_current_context().meta.get(MAPPINGS)
    flags = {"--engine": options.engine, "--profile": options.profile, "--encoding": options.encoding}
    flags |= {"--usmap": usmap and os.path.abspath(usmap), "--aes-key": "KEY" if current_access().keys else None}
    return {flag: value for flag, value in flags.items() if value}
