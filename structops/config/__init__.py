"""The engine's ini files and its clipboard text (T3D)."""

from archives.lazy_names import lazy_names

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "structops.t3d.clipboard": "copy_objects paste_objects",
        "structops.config.ini_file": "IniFile read_ini",
        "structops.config.layers": "Config find_layers read_config",
        "structops.config.loading": "load_config",
        "structops.config.saving": "save_config",
        "structops.t3d.t3d_file": "T3dFile read_t3d",
    },
)
