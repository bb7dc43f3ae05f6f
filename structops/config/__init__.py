"""The engine's ini files and its clipboard text (T3D)."""

from structops.config.clipboard import copy_objects, paste_objects
from structops.config.ini_file import IniFile, read_ini
from structops.config.layers import Config, find_layers, read_config
from structops.config.loading import load_config
from structops.config.saving import save_config
from structops.config.t3d_file import T3dFile, read_t3d

__all__ = [
    "Config",
    "IniFile",
    "T3dFile",
    "copy_objects",
    "find_layers",
    "load_config",
    "paste_objects",
    "read_config",
    "read_ini",
    "read_t3d",
    "save_config",
]
