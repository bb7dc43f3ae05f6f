"""Packages (.uasset and .umap): their exports' properties, tagged or not, and our JSON form of them."""
