"""The `structops` command. Exit status: 0 for success, 1 for a difference or a bad file, 2 for a wrong call."""

import click

from structops.cli import convert, edit, headers, inspect, schema, tables
from structops.cli.common import Program


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="structops")
def main() -> None:
    """Read, edit and write Unreal Engine save games and packages, byte for byte.

    \b
    A PATH looks like  Player.Items[3].Count,  Scores["any text"]  or  Scores[#2].key.
    Quote it in the shell. A FILE of - is stdin or stdout.
    """


for _verb in (inspect.info, inspect.show, inspect.get, edit.set_, convert.to_json, convert.from_json, convert.verify):
    main.add_command(_verb)
for _verb in (
    schema.infer,
    headers.import_headers,
    schema.check,
    schema.migrate,
    tables.export_table,
    tables.import_table,
):
    main.add_command(_verb)
