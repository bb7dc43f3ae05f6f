"""Everyday work on any kind of file."""
