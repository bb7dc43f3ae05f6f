"""Save games: the GVAS header and the other bytes around the properties, and our JSON form of a save.

Read save.py first, and typed.py for saves as declared classes.
Compression belongs in archives/wrappers/, and the properties themselves in core/ and kinds/.
"""

import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
