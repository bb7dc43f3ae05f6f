"""Save games: the GVAS container around the properties, and our JSON form of it."""

import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
