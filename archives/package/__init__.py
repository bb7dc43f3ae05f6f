"""The container of a .uasset or .umap: its summary, its tables, and the offsets that tie them together."""
