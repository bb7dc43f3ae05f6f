"""The `profiles` verb."""

import click

from structops.cli.common import json_option, say, say_json
from structops.profiles.registry import all_profiles


@click.command()
@json_option
def profiles(as_json: bool) -> None:
    """List the game profiles. One is chosen from a file's content, unless --profile names another."""
    found = dict(sorted(all_profiles().items()))
    if as_json:
        rows = [{"name": name, "description": cls.description, "module": cls.__module__} for name, cls in found.items()]
        say_json(rows, indent=2)
        return
    for name, cls in found.items():
        say(f"{name:{max(map(len, found))}}  {cls.description}".rstrip())
