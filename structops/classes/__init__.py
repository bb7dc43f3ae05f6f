"""What a user subclasses and calls to declare types. Read `base.py` first, then `struct_kind.py`.

The rules for tags belong in `delta/` and `migrations/`, and file formats in their own folders.
"""

# These register the kinds, the native structs, and the engine's own declared structs.
import structops.engine

import structops.classes.engine_structs  # noqa: F401  # isort: skip
