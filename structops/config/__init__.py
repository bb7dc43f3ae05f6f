"""The engine's ini files and its clipboard text (T3D)."""

from structops.config.layers import Config, find_layers, read_config
from structops.config.loading import load_config

__all__ = ["Config", "find_layers", "load_config", "read_config"]
