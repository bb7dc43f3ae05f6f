"""Declared types: structs, objects and enums written as Python classes, with the engine's traits."""
