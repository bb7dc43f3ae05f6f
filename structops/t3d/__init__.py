"""T3D, the text that the editor puts on the clipboard: editing it, and copying and pasting declared objects.

Read `syntax` first, then `t3d_file`. What T3D shares with ini files belongs in `textfiles`.
"""
