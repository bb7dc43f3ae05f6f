"""Kinds, tags, bags and paths: the machinery that every property type plugs into."""
