"""Code generated from a declared class, for data that is as declared. All else takes the general path."""
