"""Getting what is left out of wrappers that are cut off or damaged, for `salvage`.

Read `unwrap` first. An ordinary read never comes here: it refuses damage.
"""
