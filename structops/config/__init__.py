"""The engine's ini files: editing one, layering several, and LoadConfig and SaveConfig for declared classes.

Read `ini_syntax` first, then `ini_file`. What ini files share with T3D text belongs in `textfiles`. The T3D functions
live in `t3d`, and are public under this package's name.
"""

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
