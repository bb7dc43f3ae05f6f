"""Game profiles: all that the library knows of particular games and save plugins.

Read profile.py first, and registry.py for how one is chosen. Each other module is one game's, and is imported only when
a file looks like that game's. The code that reads and writes properties names no game.
"""
