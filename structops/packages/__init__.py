"""Packages (.uasset and .umap): their exports' properties, tagged or not, and our JSON form of them."""

import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
