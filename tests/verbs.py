import difflib
import json
import shlex

from tests import command as command_line
from tests.samples import CORPORA

TEXT = CORPORA / "text"
INI, T3D = (TEXT / "DefaultGame.ini").read_bytes(), (TEXT / "lamp.t3d").read_bytes()


def run(command, stdin, status=0):
    return command_line.run(command, status, stdin)


def get(data, path):
    return json.loads(run(f"get - {shlex.quote(path)}", data).stdout)


def changes(before, after):
    """The lines that went, after `<`, and those that came, after `>`."""
    lines = difflib.unified_diff(before.decode().splitlines(), after.decode().splitlines(), n=0)
    return [{"-": "<", "+": ">"}[line[0]] + line[1:] for line in list(lines)[2:] if line[0] != "@"]


def as_other_tools_write(text):
    """With sorted keys, and every number a double that is written with no point if it is whole."""

    def number(digits):
        return int(float(digits)) if float(digits).is_integer() else float(digits)

    return json.dumps(json.loads(text, parse_float=number, parse_int=number), sort_keys=True)
