"""Shell completion. click does the verbs and options; this adds file names, and paths from the file itself."""

import itertools
import os
import re
import shlex
import warnings
from collections.abc import Iterator

import click
from click.shell_completion import CompletionItem, get_completion_class

from archives.errors import Error
from structops.cli.common import Selection
from structops.core.node import Node
from structops.core.paths import parse_path
from structops.documents.base import Document, OpenOptions
from structops.documents.opening import open_document

_VARIABLE = "_STRUCTOPS_COMPLETE"
_PATH_NAMES = ("path", "assignments", "add", "remove", "ignore")
# Text that is neither a file's name nor a path.
_OTHER_NAMES = ("hints", "engine", "export", "row", "name")
_FILE_METAVARS = ("FILE", "OUT", "JSON", "INI", "FOLDER", "MODULE.py")
_LAST_STEP = re.compile(r"(?:^|\.|\[)[^.\[]*\Z")
_PLAIN = re.compile(r"[\w -]+")
_MAX_COMPLETIONS = 200


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes verbs, options, files and PATHs.

    \b
    bash, zsh:  eval "$(structops completion bash)"
    fish:       structops completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    click.echo(completer(ctx.find_root().command, {}, "structops", _VARIABLE).source())


class _FileName(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        return [CompletionItem(incomplete, type="file")]


class _ValuePath(click.types.StringParamType):
    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                paths = _paths(ctx, incomplete)
            except (Error, OSError, click.UsageError):
                return []
        # The other shells quote what they insert.
        is_bash = os.environ.get(_VARIABLE, "").startswith("bash")
        return [
            CompletionItem(shlex.quote(path) if is_bash and re.search(r"[^\w.\[\]#]", path) else path) for path in paths
        ]


def complete_arguments(group: click.Group) -> None:
    """Give each text parameter of each verb its completion, which its name or its metavar implies."""
    for verb in group.commands.values():
        has_file = any(param.name == "file" for param in verb.params)
        for param in verb.params:
            if param.type is not click.STRING or param.name in _OTHER_NAMES:
                continue
            if has_file and (param.name in _PATH_NAMES or (param.metavar or "").startswith("PATH")):
                param.type = _ValuePath()
            elif isinstance(param, click.Argument) or param.metavar in _FILE_METAVARS:
                param.type = _FileName()


def _paths(ctx: click.Context, incomplete: str) -> list[str]:
    given, last = ctx.params, _LAST_STEP.search(incomplete)
    file = os.path.expanduser(given.get("file") or "")
    if not os.path.isfile(file) or not last:
        return []
    document = open_document(
        file, OpenOptions(**{name: given[name] for name in ("engine", "usmap", "encoding") if name in given})
    )
    parent = incomplete[: last.start()]
    steps = Selection(given.get("export"), given.get("row")).steps(document) + parse_path(parent)
    node = document.root().find(steps)
    matching = (pair for pair in _below(document, node, parent) if pair[0].startswith(incomplete))
    found = list(itertools.islice(matching, _MAX_COMPLETIONS))
    if len(found) == 1:  # With what lies below it listed too, the shell does not end the word.
        found += itertools.islice(_below(document, found[0][1], found[0][0]), _MAX_COMPLETIONS)
    return [path for path, _ in found]


def _below(document: Document, node: Node, path: str) -> Iterator[tuple[str, Node]]:
    children = (node.embedded() or node).children() or iter(())
    if not node.steps and (main := document.main()):
        children = itertools.chain(children, main._replace(steps="").children() or ())
    for child in children:
        step = child.steps.removeprefix(node.steps)
        first = parse_path(step)[0]
        # A key or a name that needs no quotes is easier to type without them.
        if isinstance(first, str) and step.startswith('["') and step.endswith('"]') and _PLAIN.fullmatch(first):
            step = f".{first}"
        yield (path + step).removeprefix("."), child
