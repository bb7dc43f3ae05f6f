"""What ini files and T3D text share: property text that keeps every character, and paths and edits on it.

Read `syntax` first, then `text_file`. Sections belong in `config`, and `Begin Object` blocks in `t3d`.
"""
