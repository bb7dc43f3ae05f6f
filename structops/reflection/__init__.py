"""What is known of a declared class (UStruct), its default object (the CDO) and its objects. Read `schema.py` first.

Loading and saving belong in `delta/`, and what a user subclasses or calls in `classes/`.
"""

import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
