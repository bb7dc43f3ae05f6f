"""`python -m structops`."""

from structops.cli import main

main(prog_name="structops")
