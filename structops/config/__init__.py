"""The engine's ini files."""
