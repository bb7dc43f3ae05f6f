"""The command line, run in this process."""

import shlex

from click.testing import CliRunner

from structops.cli import main


def words(command):
    """As a shell splits it, but a backslash stays, since Windows has them in its paths."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)


def invoke(command, stdin=None):
    return CliRunner().invoke(main, words(command), input=stdin, catch_exceptions=False)


def run(command, status=0, stdin=None):
    result = invoke(command, stdin)
    assert result.exit_code == status, result.output
    return result
