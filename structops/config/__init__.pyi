from structops.config.ini_file import IniFile as IniFile, read_ini as read_ini
from structops.config.layers import Config as Config, find_layers as find_layers, read_config as read_config
from structops.config.loading import load_config as load_config
from structops.config.saving import save_config as save_config
from structops.t3d.clipboard import copy_objects as copy_objects, paste_objects as paste_objects
from structops.t3d.t3d_file import T3dFile as T3dFile, read_t3d as read_t3d
