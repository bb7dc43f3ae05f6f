import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
