"""The `structops` command. Exit status: 0 for success, 1 for a difference or a bad file, 2 for a wrong call.

Read verbs.py, which lists the verbs, and then common.py. A verb reads its arguments, calls a tool and prints.
Whatever another front end would need belongs in tools/ or documents/.
"""

import click

from structops.cli.program import Program, limit_option, version_option


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@limit_option
@version_option
def main() -> None:
    """Read and edit Unreal Engine's save games, packages (.uasset, .umap), containers (.pak, .utoc), ini files and T3D
    text, and read its replays. `structops COMMAND --help` has each command's options.

    \b
    A PATH names a value inside a file. It looks like
     Player.Items[3].Count,  Scores["any text"]  or  Scores[#2].key.
    Put it in quotes in the shell. Give - as a FILE to use stdin or stdout.
    """
