"""Packages (.uasset and .umap): the properties of their exports, tagged or not, and our JSON form of them.

Read package.py and export.py, which users see, and then state.py, which does their work.
The header and its tables belong in linker/, and container files such as .pak do not belong here.
"""

import structops.engine  # noqa: F401  # It registers the kinds and the native structs.
