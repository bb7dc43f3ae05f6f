"""Tools for changing declared types after release: infer, snapshot, check and bulk upgrade."""
