"""Declared types: structs, objects and enums written as Python classes, with the engine's traits."""

# These register the kinds, the native structs, and the engine's own declared structs.
import structops.engine

import structops.classes.engine_structs  # noqa: F401  # isort: skip
