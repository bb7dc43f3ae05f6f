"""What the command does for a shell and a terminal, whatever the verb.

That is tab completion, the progress bar, and expanding the wildcards that Windows' shells leave alone.
"""
